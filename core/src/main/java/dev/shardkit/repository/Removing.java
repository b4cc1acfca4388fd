package dev.shardkit.repository;

import dev.shardkit.support.ShardkitException;
import java.time.Duration;
import java.util.function.Supplier;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** A job has chosen a backup or a recording just as a prune removes it, and is the one to back off. */
public final class Removing extends ShardkitException {
    private static final Duration PAUSE = Duration.ofMillis(500);
    private static final int TRIES = 60;

    Removing(String noun, String id) {
        super("A prune is removing the " + noun + " " + id
                + ". Run the command again when that has ended. If it was killed, its lock lapses within "
                + Lease.LENGTH.toMinutes() + " minutes.");
    }

    /** Chooses again for a while: the prune soon either backs off too, or has taken its choice off the list. */
    public static <T> Mono<T> outwait(Supplier<Mono<T>> choice) {
        return Mono.defer(choice)
                .retryWhen(Retry.fixedDelay(TRIES, PAUSE)
                        .filter(Removing.class::isInstance)
                        .onRetryExhaustedThrow((spec, last) -> last.failure()));
    }
}
