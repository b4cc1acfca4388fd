package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.eventually;

import dev.shardkit.backup.Backup;
import dev.shardkit.backup.BackupRequest;
import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Connection;
import dev.shardkit.repository.Manifest;
import dev.shardkit.restore.Restore;
import dev.shardkit.restore.RestoreRequest;
import dev.shardkit.restore.RestoreResult;
import dev.shardkit.support.JobListener;
import dev.shardkit.transfer.ReadOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import reactor.core.publisher.Mono;

/** A job that runs in this JVM while the test does things to it. */
final class Job<T> implements JobListener, AutoCloseable {
    private static final Duration LONGER_THAN_A_BACKUP = Duration.ofSeconds(2);

    private final List<String> notices = new CopyOnWriteArrayList<>();
    private final List<String> phases = new CopyOnWriteArrayList<>();
    private final AtomicLong bytes = new AtomicLong();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final CompletableFuture<T> result;

    private Job(Function<JobListener, Mono<T>> job) {
        result = job.apply(this).toFuture();
    }

    static Job<Manifest> backup(String uri, Object repository, String include, ReadOptions reading) {
        BackupRequest request = BackupRequest.of(Connection.to(uri), repository.toString())
                .withSelection(Selection.of(List.of(include), List.of()))
                .withReading(reading);
        return backup(request);
    }

    static Job<Manifest> backup(BackupRequest request) {
        return new Job<>(listener -> Backup.run(request, listener));
    }

    static <T> Job<T> of(Function<JobListener, Mono<T>> job) {
        return new Job<>(job);
    }

    static Job<RestoreResult> restore(RestoreRequest request) {
        return new Job<>(listener -> Restore.run(request, listener));
    }

    /** Restores the latest backup over what is there. */
    static Job<RestoreResult> replace(String uri, Path repository) {
        return restore(
                RestoreRequest.of(repository.toString(), Connection.to(uri)).withDrop(true));
    }

    /** Waits for the job, and throws what it failed with. */
    T result() {
        eventually().until(result::isDone);
        return Mono.fromFuture(result).block();
    }

    boolean done() {
        return result.isDone();
    }

    List<String> notices() {
        return notices;
    }

    List<String> phases() {
        return phases;
    }

    /** A backup that does not wait when it should ends in this time, and its result then shows it. */
    void giveTimeToGoWrong() {
        Instant end = Instant.now().plus(LONGER_THAN_A_BACKUP);
        eventually().until(() -> done() || Instant.now().isAfter(end));
    }

    void awaitPhase(String name) {
        awaitWhileRunning(() -> phases.contains(name));
    }

    void awaitBytes(long count) {
        awaitWhileRunning(() -> bytes.get() >= count);
    }

    void awaitWhileRunning(Supplier<Boolean> condition) {
        eventually().until(() -> condition.get() || done());
        if (done()) {
            throw new AssertionError("The job ended before the test could act: " + result());
        }
    }

    @Override
    public void phase(String name, long totalBytes) {
        phases.add(name);
    }

    @Override
    public void advance(long count) {
        bytes.addAndGet(count);
    }

    @Override
    public void notice(String message) {
        notices.add(message);
    }

    @Override
    public void ended() {
        ended.complete(null);
    }

    @Override
    public void close() {
        result.cancel(false);
        eventually().until(ended::isDone);
    }
}
