package dev.shardkit.prune;

import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.repository.MemoryStore.Wire;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiPredicate;
import java.util.function.Function;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** A job that is held up at one of its storage operations, and at all that follow, until it is let go on. */
final class Paused<T> {
    private static final long QUIET_NANOS = Duration.ofMillis(100).toNanos();

    private final Sinks.Empty<Void> go = Sinks.empty();
    private final CompletableFuture<Optional<T>> result = new CompletableFuture<>();
    private final AtomicInteger operations = new AtomicInteger();
    private volatile boolean held;
    private volatile boolean free;
    private volatile long lastOperation = System.nanoTime();
    private volatile String lastName = "";
    private volatile String failure = "";

    private Paused() {}

    /** Runs it up to its n-th operation, counted from 0. */
    static <T> Paused<T> after(int operations, Function<Wire, Mono<T>> job) {
        return start((count, operation) -> count >= operations, job);
    }

    /** Runs it up to the first operation that matches, as in {@code write backups/.*}. */
    static <T> Paused<T> before(String operation, Function<Wire, Mono<T>> job) {
        Paused<T> paused = start((count, next) -> next.matches(operation), job);
        assertThat(paused.held).as("reached %s. %s", operation, paused.failure).isTrue();
        return paused;
    }

    private static <T> Paused<T> start(BiPredicate<Integer, String> stop, Function<Wire, Mono<T>> job) {
        Paused<T> paused = new Paused<>();
        job.apply((verb, name, operation) -> {
                    paused.lastOperation = System.nanoTime();
                    paused.lastName = name;
                    if (stop.test(paused.operations.getAndIncrement(), verb + " " + name)) {
                        paused.held = true;
                    }
                    return paused.held ? paused.go.asMono().then(operation) : operation;
                })
                .doOnError(error -> paused.failure = Words.message(error))
                .onErrorComplete(ShardkitException.class)
                .singleOptional()
                .subscribe(paused.result::complete, paused.result::completeExceptionally);
        return paused.settle();
    }

    /** Lets it run until it ends, or waits for a prune. */
    Paused<T> resume() {
        free = true;
        lastOperation = System.nanoTime();
        go.tryEmitEmpty();
        return settle();
    }

    /** Nothing if it failed with a message for the user. */
    Optional<T> finish() {
        resume();
        return result.orTimeout(1, TimeUnit.MINUTES).join();
    }

    String failure() {
        assertThat(finish()).isEmpty();
        return failure;
    }

    int operations() {
        return operations.get();
    }

    private Paused<T> settle() {
        while (!result.isDone()
                && !(held && !free)
                && !(lastName.matches("locks/.*\\.prune") && System.nanoTime() - lastOperation > QUIET_NANOS)) {
            LockSupport.parkNanos(100_000);
        }
        return this;
    }
}
