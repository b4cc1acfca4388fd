package dev.shardkit.schedule;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** The wall clock, which can jump, and timers, which cannot. */
record Time(InstantSource wall, Scheduler timers) {
    private static final Duration GLANCE = Duration.ofSeconds(1);

    static Time system() {
        return new Time(InstantSource.system(), Schedulers.parallel());
    }

    /** To the millisecond, as it is stored. */
    Instant now() {
        return wall.instant().truncatedTo(ChronoUnit.MILLIS);
    }

    /** Since some fixed moment. */
    Duration steady() {
        return Duration.ofNanos(timers.now(TimeUnit.NANOSECONDS));
    }

    Mono<Void> pause(Duration length) {
        return Mono.delay(length, timers).then();
    }

    /** Ends within a second of the condition coming true. */
    Mono<Void> until(BooleanSupplier condition) {
        return pause(ChronoUnit.FOREVER.getDuration(), condition);
    }

    /** Ends within a second of the condition coming true, or else at the limit. */
    Mono<Void> pause(Duration limit, BooleanSupplier over) {
        return Mono.defer(() -> over.getAsBoolean()
                ? Mono.empty()
                : Flux.interval(GLANCE, timers)
                        .any(glance -> glance + 1 >= limit.toSeconds() || over.getAsBoolean())
                        .then());
    }
}
