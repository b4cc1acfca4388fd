package dev.shardkit.schedule;

import dev.shardkit.spi.Notifier;
import dev.shardkit.spi.Notifier.Alert;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.function.Consumer;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Scheduler;
import reactor.util.retry.Retry;

/** Delivers alerts to one notifier, in order and apart from the tasks, so that nothing it does can hold up a backup. */
final class Outbox {
    private static final int CAPACITY = 64;
    private static final int RETRIES = 12;
    private static final Duration ATTEMPT_LIMIT = Duration.ofSeconds(20);
    private static final Duration FIRST_PAUSE = Duration.ofSeconds(2);
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(15);

    private final Notifier notifier;
    private final Time time;
    private final Scheduler threads;
    private final Consumer<String> log;
    private final Runnable dropped;
    private final Sinks.Many<Alert> waiting =
            Sinks.many().unicast().onBackpressureBuffer(new ArrayBlockingQueue<>(CAPACITY));

    /** @param threads where the notifier is called, in case it blocks */
    Outbox(Notifier notifier, Time time, Scheduler threads, Consumer<String> log, Runnable dropped) {
        this.notifier = notifier;
        this.time = time;
        this.threads = threads;
        this.log = log;
        this.dropped = dropped;
    }

    synchronized void post(Alert alert) {
        if (waiting.tryEmitNext(alert).isFailure()) {
            drop(alert, "too many are waiting.");
        }
    }

    /** Lets {@link #deliver} end once it has nothing left. */
    synchronized void close() {
        waiting.tryEmitComplete();
    }

    Mono<Void> deliver() {
        return waiting.asFlux()
                .concatMap(
                        alert -> attempt(alert)
                                .retryWhen(Retry.backoff(RETRIES, FIRST_PAUSE)
                                        .maxBackoff(LONGEST_PAUSE)
                                        .scheduler(time.timers())
                                        .doBeforeRetry(retry -> {
                                            if (retry.totalRetries() == 0) {
                                                log.accept(
                                                        "Cannot send an alert yet: " + Words.message(retry.failure()));
                                            }
                                        })
                                        .onRetryExhaustedThrow((spec, retry) -> retry.failure()))
                                .doOnError(error -> drop(alert, Words.message(error)))
                                .doOnCancel(() -> drop(alert, "the scheduler is stopping."))
                                .onErrorComplete(),
                        0)
                .then();
    }

    /** Other errors' messages can hold the address, and that is a secret. */
    Mono<Void> attempt(Alert alert) {
        return Mono.defer(() -> notifier.send(alert))
                .subscribeOn(threads)
                .timeout(
                        ATTEMPT_LIMIT,
                        Mono.error(() -> new ShardkitException("No answer in " + ATTEMPT_LIMIT.toSeconds() + " s.")),
                        time.timers())
                .onErrorMap(
                        error -> !(error instanceof ShardkitException),
                        error -> new ShardkitException(
                                "The notifier failed with " + error.getClass().getName() + "."));
    }

    private void drop(Alert alert, String why) {
        dropped.run();
        log.accept("The alert \"" + alert.title() + "\" was not delivered: " + why);
    }
}
