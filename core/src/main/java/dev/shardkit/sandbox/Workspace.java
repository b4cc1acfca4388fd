package dev.shardkit.sandbox;

import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A private folder and the processes that work in it. Neither outlives {@link #close}, nor this JVM. */
final class Workspace implements AutoCloseable {
    /** Holds a command back until the watchdog knows its pid, so that a JVM killed in between leaves nothing. */
    private static final List<String> GATE = List.of("/bin/sh", "-c", "read -r go && exec \"$@\"", "sh");

    private final Path folder;
    private final List<Process> processes = new ArrayList<>();

    /** The watchdog alone would clean up too, but only after the JVM has gone. */
    private final Thread exitHook = new Thread(this::close, "sandbox-cleanup");

    private @Nullable Watchdog watchdog;
    private boolean closed;

    /** Touches nothing yet, so that it can have an owner before there is anything to clean up. */
    Workspace(@Nullable Path parent) {
        Path base = parent != null ? parent : Path.of(System.getProperty("java.io.tmpdir"));
        this.folder = base.toAbsolutePath().resolve("shardkit-sandbox-" + UUID.randomUUID());
    }

    Path folder() {
        return folder;
    }

    synchronized void open() throws IOException {
        requireNotClosed();
        watchdog = Watchdog.over(folder);
        Runtime.getRuntime().addShutdownHook(exitHook);
        Folders.createPrivate(folder);
    }

    synchronized void makeFolder(Path inside) throws IOException {
        requireNotClosed();
        Folders.createPrivate(inside);
    }

    /** Starts a process whose output is appended to {@code log}. */
    synchronized Process spawn(List<String> command, Path log) throws IOException {
        requireNotClosed();
        if (watchdog == null) {
            throw new IllegalStateException("The workspace is not open");
        }
        var gated = new ArrayList<>(GATE);
        gated.addAll(command);
        Process process = new ProcessBuilder(gated)
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(log.toFile()))
                .start();
        processes.add(process);
        try (OutputStream gate = process.getOutputStream()) {
            watchdog.watch(process);
            gate.write('\n');
        }
        return process;
    }

    @Override
    public synchronized void close() {
        boolean open = !closed;
        closed = true;
        if (!open || watchdog == null) {
            return;
        }
        processes.forEach(Process::destroyForcibly);
        processes.forEach(process -> process.onExit().join());
        watchdog.finish();
        try {
            Runtime.getRuntime().removeShutdownHook(exitHook);
        } catch (IllegalStateException exiting) {
            // The hook is running or about to, and will find nothing left to do.
        }
        try {
            // For the case that someone has killed the watchdog.
            Folders.delete(folder);
        } catch (IOException e) {
            throw new ShardkitException(
                    "Cannot remove the sandbox's folder (" + e + "). Delete " + folder + " by hand.", e);
        }
    }

    private void requireNotClosed() {
        if (closed) {
            throw new ShardkitException("The sandbox has been closed. Start a new one.");
        }
    }
}
