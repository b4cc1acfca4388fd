package dev.shardkit.sandbox;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Installed programs, a folder each. A conda prefix cannot be moved, so a folder is filled in place, under a lock, and
 * counts only once it holds a marker.
 */
record InstallCache(Path root) {
    private static final String MARKER = ".complete";

    /** A file lock keeps out other processes, but not other threads. */
    private static final Lock IN_THIS_JVM = new ReentrantLock();

    interface Installer {
        /** Fills {@code target}, which does not exist yet. */
        void install(Path target) throws IOException, InterruptedException;
    }

    Path get(String name, Installer installer) throws IOException, InterruptedException {
        Path programs = root.resolve("programs");
        Path target = programs.resolve(name);
        if (isComplete(target)) {
            return target;
        }
        Folders.createPrivate(programs);
        IN_THIS_JVM.lockInterruptibly();
        try (FileChannel lockFile = FileChannel.open(programs.resolve(name + ".lock"), CREATE, WRITE);
                FileLock held = lockFile.lock()) {
            if (!isComplete(target)) {
                fill(target, installer);
            }
            return target;
        } finally {
            IN_THIS_JVM.unlock();
        }
    }

    private static void fill(Path target, Installer installer) throws IOException, InterruptedException {
        Folders.delete(target);
        try {
            installer.install(target);
            Files.createFile(target.resolve(MARKER));
        } finally {
            if (!isComplete(target)) {
                Folders.delete(target);
            }
        }
    }

    private static boolean isComplete(Path target) {
        return Files.exists(target.resolve(MARKER));
    }
}
