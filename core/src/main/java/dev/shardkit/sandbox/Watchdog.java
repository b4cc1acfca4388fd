package dev.shardkit.sandbox;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.PrintStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * A shell that cleans up after a JVM that could not. It reads a pipe that only this JVM holds open; each line lists the
 * processes then running. At the end of the pipe it kills those of the last line, and removes the folder.
 */
final class Watchdog {
    /** A dying server may still add a file, hence more than one try at removing the folder. */
    private static final String SCRIPT = """
            trap '' HUP INT QUIT TERM
            pids=
            while read -r line; do pids=$line; done
            [ -z "$pids" ] || { kill -9 $pids; sleep 1; }
            for attempt in 1 2 3 4 5; do rm -rf -- "$1" && break; sleep 1; done
            """;

    private final Process shell;

    /** It swallows write errors, rightly: if the shell was killed, the workspace still cleans up on a normal exit. */
    private final PrintStream pipe;

    private final Set<Long> pids = new TreeSet<>();

    private Watchdog(Process shell) {
        this.shell = shell;
        this.pipe = new PrintStream(shell.getOutputStream(), true, US_ASCII);
    }

    static Watchdog over(Path folder) throws IOException {
        var command = new ArrayList<String>();
        // In a session of its own, where the system offers that, it also survives a SIGKILL of the whole process group.
        Machine.current().program("setsid").ifPresent(setsid -> command.add(setsid.toString()));
        command.addAll(List.of("/bin/sh", "-c", SCRIPT, "shardkit-watchdog", folder.toString()));
        return new Watchdog(new ProcessBuilder(command)
                .redirectOutput(Redirect.DISCARD)
                .redirectError(Redirect.DISCARD)
                .start());
    }

    /** The pid is taken back when the process ends, because the system may then give it to a stranger. */
    synchronized void watch(Process process) {
        pids.add(process.pid());
        send();
        var unused = process.onExit().thenRun(() -> forget(process.pid()));
    }

    /** Call once the watched processes have ended. Returns when the shell has removed the folder. */
    void finish() {
        synchronized (this) {
            pids.clear();
            send();
            pipe.close();
        }
        shell.onExit().join();
    }

    private synchronized void forget(long pid) {
        pids.remove(pid);
        send();
    }

    private void send() {
        pipe.println(pids.stream().map(String::valueOf).collect(Collectors.joining(" ")));
    }
}
