package dev.shardkit.transfer;

import dev.shardkit.cluster.ServerError;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.util.function.Predicate;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** What to do when the servers can no longer give a snapshot. */
final class SnapshotLoss {
    private static final int RESTARTS = 3;

    /** A collection was dropped, renamed, indexed, resharded or moved to another shard after the snapshot's time. */
    static final Predicate<Throwable> CATALOG_CHANGED = ServerError.is(26, 166, 175, 246, 250, 272, 361);

    /** The snapshot cannot be read, although the collection may still be there. */
    static final Predicate<Throwable> UNAVAILABLE = ServerError.is(ServerError.SNAPSHOT_TOO_OLD, 246, 250, 272);

    private SnapshotLoss() {}

    static <T> Mono<T> handle(Mono<T> attempt, JobListener listener) {
        return attempt.retryWhen(Retry.max(RESTARTS)
                        .filter(CATALOG_CHANGED)
                        .doBeforeRetry(signal -> listener.notice(
                                "Starting again at a new snapshot, because a collection changed under this one: "
                                        + signal.failure().getMessage()))
                        .onRetryExhaustedThrow((spec, signal) -> new ShardkitException(
                                "Collections keep being dropped, renamed, indexed or moved while they are read: "
                                        + signal.failure().getMessage()
                                        + ". Read the shards directly (--route direct), which is not disturbed by that, or --exclude those collections.",
                                signal.failure())))
                .onErrorMap(
                        ServerError.is(ServerError.SNAPSHOT_TOO_OLD),
                        error -> new ShardkitException(
                                "The job outlasted the servers' snapshot window (minSnapshotHistoryWindowInSeconds, 300 s unless changed), so it cannot read the rest at the same moment."
                                        + " Raise that parameter on every shard and config server, raise or drop --max-rate, or select less.",
                                error));
    }
}
