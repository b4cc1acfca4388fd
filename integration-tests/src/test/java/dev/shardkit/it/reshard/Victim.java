package dev.shardkit.it.reshard;

import static dev.shardkit.it.faults.Setup.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.it.Cli;
import dev.shardkit.it.faults.Launched;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A job in a JVM of its own, frozen just before a chosen step, for the test to kill or wake. */
final class Victim implements AutoCloseable {
    private final Path markers;
    private final Launched process;
    private List<ProcessHandle> watchdogs = List.of();

    /** Returns once the job is frozen at the first of the steps. */
    Victim(Path folder, Subject subject, String key, String... steps) {
        try {
            markers = Files.createTempDirectory(folder, "steps");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        List<Object> arguments = new ArrayList<>(List.of(markers, subject.uri(), subject.ns(), key));
        arguments.addAll(List.of(steps));
        process = Launched.java(StoppingJob.class, arguments);
        try {
            awaitFrozen(steps[0]);
        } catch (RuntimeException | AssertionError failure) {
            close();
            throw failure;
        }
    }

    /** Wakes it, and returns once it is frozen at a later one of its steps. */
    void runTo(String step) {
        process.signal("CONT");
        awaitFrozen(step);
    }

    Cli.Result runToEnd() {
        process.signal("CONT");
        return process.result();
    }

    void kill() {
        process.kill();
    }

    /** As when the whole machine dies. */
    void killWithWatchdog() {
        assertThat(watchdogs).as("watchdogs").isNotEmpty();
        close();
    }

    List<ProcessHandle> watchdogs() {
        return watchdogs;
    }

    /** A process that has ended keeps its id until its parent asks, but no longer has a program. */
    void awaitWatchdogEnded() {
        eventually()
                .until(() -> watchdogs.stream()
                        .allMatch(watchdog -> watchdog.info().command().isEmpty()));
    }

    @Override
    public void close() {
        watchdogs.forEach(ProcessHandle::destroyForcibly);
        process.kill();
        awaitWatchdogEnded();
    }

    private void awaitFrozen(String step) {
        process.await(() -> Files.exists(markers.resolve(step)));
        watchdogs = process.descendants()
                .filter(child -> child.info().command().orElse("").endsWith("java"))
                .toList();
    }
}
