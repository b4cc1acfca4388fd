package dev.shardkit.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The process that holds a lease. It lets a rerun on the same machine take over at once, rather than wait for the lease
 * to run out.
 *
 * @param machine names this boot and process table, or is empty where the system does not tell
 */
public record Owner(String machine, long pid) {
    private static final Owner SELF =
            new Owner(thisMachine(), ProcessHandle.current().pid());

    public static Owner self() {
        return SELF;
    }

    /** True only when it is certain. A process elsewhere is never known to be dead. */
    public boolean knownDead() {
        return !machine.isEmpty()
                && machine.equals(SELF.machine)
                && ProcessHandle.of(pid).isEmpty();
    }

    /** True only when it is certain. */
    public boolean knownAlive() {
        return !machine.isEmpty() && machine.equals(SELF.machine) && !knownDead();
    }

    /** A host name would not do: containers share names without sharing process ids. */
    private static String thisMachine() {
        try {
            return Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip()
                    + "/"
                    + Files.readSymbolicLink(Path.of("/proc/self/ns/pid"));
        } catch (IOException e) {
            return "";
        }
    }
}
