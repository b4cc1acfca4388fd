package dev.shardkit.reshard;

import dev.shardkit.changes.Follower;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Route;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Waits;
import dev.shardkit.support.Words;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.publisher.Mono;

/**
 * Decides when the job may copy, compare and cut over, and when it has to admit that it cannot keep up. It never holds
 * back the feed or the double-writes. Their lag includes that of replication, since events wait for a majority.
 */
final class Pace {
    private static final Duration PERIOD = Duration.ofSeconds(1);
    private static final Duration GLANCE = Duration.ofMillis(100);
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final Cluster cluster;
    private final Lease lease;
    private final Follower follower;
    private final ReshardRequest.Copying copying;
    private final JobListener listener;
    private final AtomicInteger waiters = new AtomicInteger();
    private volatile Duration secondaries = Duration.ZERO;
    private Duration bestLag = Duration.ZERO;
    private long bestAt = System.nanoTime();

    Pace(Cluster cluster, Lease lease, Follower follower, ReshardRequest.Copying copying, JobListener listener) {
        this.cluster = cluster;
        this.lease = lease;
        this.follower = follower;
        this.copying = copying;
        this.listener = listener;
    }

    /** Runs until it is cancelled, or the job has waited too long for a lag that does not shrink. */
    Mono<Void> run() {
        Mono<?> measure = copying.route() == Route.MONGOS
                ? Mono.empty()
                : SecondaryLag.worst(cluster).doOnNext(lag -> secondaries = lag).onErrorComplete();
        return Waits.forever(measure.then(Mono.fromRunnable(this::requireHeadway)), PERIOD);
    }

    boolean throttled() {
        return follower.lag().compareTo(copying.maxLag()) > 0 || secondaries.compareTo(copying.maxLag()) > 0;
    }

    Mono<Void> mayWork() {
        return Mono.defer(() -> {
            if (paused()) {
                listener.notice("The job is paused, and only double-writes. To go on: shardkit reshard resume "
                        + Words.forShell(lease.job().name()));
            } else if (throttled()) {
                listener.notice("Slowing down whenever the double-writes or a secondary are more than "
                        + copying.maxLag().toSeconds() + " s behind.");
            } else {
                return Mono.empty();
            }
            return waiting(Waits.until(() -> !paused() && !throttled(), GLANCE));
        });
    }

    /** Completes once every write up to now has reached the copy. */
    Mono<Void> caughtUp() {
        return waiting(follower.caughtUp());
    }

    /** Catches up again and again until that takes little time, growing less choosy as it goes. */
    Mono<Void> closeBehind(Duration little) {
        return waiting(follower.caughtUp()
                .thenReturn(true)
                .elapsed()
                .repeat()
                .index()
                .takeUntil(round -> round.getT2().getT1() <= little.toMillis() * (1 + round.getT1() / 3.0))
                .then());
    }

    private boolean paused() {
        return lease.orders().has(Job.PAUSED);
    }

    private Mono<Void> waiting(Mono<Void> wait) {
        return Mono.using(
                waiters::incrementAndGet,
                count -> wait.doOnSuccess(over -> gained()),
                count -> waiters.decrementAndGet());
    }

    private synchronized void gained() {
        bestLag = follower.lag();
        bestAt = System.nanoTime();
    }

    private synchronized void requireHeadway() {
        Duration lag = follower.lag();
        if (waiters.get() == 0
                || paused()
                || lag.compareTo(PERIOD) < 0
                || lag.plus(PERIOD).compareTo(bestLag) < 0) {
            gained();
        } else if (System.nanoTime() - bestAt > PATIENCE.toNanos()) {
            throw new ShardkitException(
                    "The job cannot keep up: the copy is " + lag.toSeconds() + " s behind "
                            + lease.job().name() + ", and has not gained for " + PATIENCE.toSeconds()
                            + " s. Check that every shard has a majority that keeps up, or wait for fewer writes; then run the command again.");
        }
    }
}
