package dev.shardkit.changes;

import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Snapshot;
import dev.shardkit.support.Waits;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.bson.BsonTimestamp;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Lets a feed gather large pages, except while somebody waits for it. */
final class Hurry {
    static final Duration HURRIED = Duration.ofMillis(10);

    private static final Duration AWAITING = Duration.ofMillis(100);
    private static final Duration RELAXED = Duration.ofMillis(700);
    private static final Duration GLANCE = Duration.ofMillis(2);

    private final Cluster cluster;
    private final AtomicInteger waiting = new AtomicInteger();
    private final Sinks.Many<Boolean> wake = Sinks.many().multicast().directBestEffort();

    Hurry(Cluster cluster) {
        this.cluster = cluster;
    }

    /** How long the servers may hold an empty page back. */
    Duration patience() {
        return waiting.get() > 0 ? HURRIED : AWAITING;
    }

    <T> Mono<T> during(Mono<T> work) {
        return Mono.using(this::begin, count -> work, count -> waiting.decrementAndGet());
    }

    /** A pause in which a batch worth handling gathers. It is cut short when somebody is waiting. */
    Mono<Void> breathe() {
        return Mono.firstWithSignal(
                        wake.asFlux().next(), Mono.defer(() -> Mono.delay(waiting.get() > 0 ? GLANCE : RELAXED)))
                .then();
    }

    /** Completes once {@code progress} is past the time. */
    Mono<Void> passing(Supplier<BsonTimestamp> progress, BsonTimestamp time) {
        return during(Mono.firstWithSignal(
                Waits.until(() -> progress.get().compareTo(time) > 0, GLANCE),
                Waits.forever(ChangeFeed.nudge(cluster), HURRIED.multipliedBy(10))));
    }

    /** A time by which every write that a snapshot sees has had its event. A transaction's come after it is visible. */
    Mono<BsonTimestamp> lastEventOf(Snapshot snapshot) {
        return snapshot.fromPrimaries().settledNode(cluster.servers()).then(ChangeFeed.now(cluster));
    }

    private int begin() {
        int count = waiting.incrementAndGet();
        wake.tryEmitNext(true);
        return count;
    }
}
