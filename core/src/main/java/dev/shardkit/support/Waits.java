package dev.shardkit.support;

import java.time.Duration;
import java.util.function.BooleanSupplier;
import reactor.core.publisher.Mono;

/** Waiting for a condition without holding a thread. */
public final class Waits {
    private Waits() {}

    public static Mono<Void> until(BooleanSupplier condition, Duration pause) {
        return until(Mono.fromSupplier(condition::getAsBoolean), pause);
    }

    public static Mono<Void> until(Mono<Boolean> condition, Duration pause) {
        return forValue(condition.filter(Boolean::booleanValue), pause).then();
    }

    /** Asks again for as long as the answer is empty. */
    public static <T> Mono<T> forValue(Mono<T> question, Duration pause) {
        return question.repeatWhenEmpty(tries -> tries.delayElements(pause));
    }

    /** Does a step over and over, with a pause after each. It ends only by failing. */
    public static <T> Mono<T> forever(Mono<?> step, Duration pause) {
        return step.then(Mono.delay(pause)).repeat().then(Mono.never());
    }
}
