package dev.shardkit.transfer;

import dev.shardkit.bson.Batch;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Holds all streams that share it to one rate, by making each batch wait for its share of time. */
public final class Throttle {
    private final long bytesPerSecond;
    private long busyUntil = System.nanoTime();

    /** @param bytesPerSecond 0 for no limit */
    public Throttle(long bytesPerSecond) {
        this.bytesPerSecond = bytesPerSecond;
    }

    /** @param holding is asked for each batch whether it is to wait */
    Flux<Batch> apply(Flux<Batch> batches, BooleanSupplier holding) {
        return bytesPerSecond == 0
                ? batches
                : batches.concatMap(
                        batch -> holding.getAsBoolean()
                                ? Mono.delay(reserve(batch.length())).thenReturn(batch)
                                : Mono.just(batch),
                        0);
    }

    /** A batch size that keeps the rate smooth. */
    int batchBytes(int wanted) {
        return bytesPerSecond == 0 ? wanted : (int) Math.max(1, Math.min(wanted, bytesPerSecond / 16));
    }

    private synchronized Duration reserve(int bytes) {
        long now = System.nanoTime();
        busyUntil = (busyUntil - now > 0 ? busyUntil : now) + bytes * 1_000_000_000L / bytesPerSecond;
        return Duration.ofNanos(busyUntil - now);
    }
}
