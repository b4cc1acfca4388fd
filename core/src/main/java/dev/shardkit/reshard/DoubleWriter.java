package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.ReadPreference;
import dev.shardkit.bson.Value;
import dev.shardkit.changes.ChangeFeed;
import dev.shardkit.changes.ChangedKeys;
import dev.shardkit.changes.Follower;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Waits;
import dev.shardkit.support.Words;
import dev.shardkit.transfer.Load;
import dev.shardkit.transfer.Scan;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Makes the copy's documents for each changed key what the source's are now. Rounds never overlap, so a later read is
 * always the later write.
 */
final class DoubleWriter {

    private static final int STRIKES = 3;

    /** One command is one thread on each shard, which on a busy server gets too small a share to catch up. */
    private static final int PARALLEL_DELETES = 6;

    private static final int KEYS_PER_DELETE = 250;
    private static final Duration GLANCE = Duration.ofMillis(1);

    private final Cluster cluster;
    private final Job job;
    private final Shadow shadow;
    private final Follower follower;
    private final ChangedKeys keys;
    private final AtomicInteger backfills = new AtomicInteger();
    private final AtomicInteger stumbles = new AtomicInteger();
    private boolean held;
    private boolean busy;

    DoubleWriter(Cluster cluster, Job job, Shadow shadow, Follower follower) {
        this.cluster = cluster;
        this.job = job;
        this.shadow = shadow;
        this.follower = follower;
        this.keys = follower.keys();
    }

    /** Runs until it is cancelled. A round that meets the copy being renamed is made again under the new name. */
    Mono<Void> run() {
        Predicate<Throwable> renamed =
                ServerError.is(ServerError.NAMESPACE_NOT_FOUND, ServerError.COLLECTION_GONE, ServerError.UUID_MISMATCH);
        return Mono.using(this::enter, entered -> entered ? round() : Mono.just(0), entered -> leave())
                .doOnError(Faults::passing, error -> stumbles.incrementAndGet())
                .retryWhen(Faults.retry(12, renamed.or(Faults::passing)))
                .flatMap(count -> count >= 1000 ? Mono.empty() : follower.breathe())
                .repeat()
                .then();
    }

    /** Completes once no round is running. None starts until {@link #release}. */
    Mono<Void> hold() {
        return Waits.until(this::holdIfIdle, GLANCE);
    }

    synchronized void release() {
        held = false;
    }

    /** While this work runs, stale documents can land in the copy and stand in the way of current ones. */
    <T> Mono<T> beside(Mono<T> backfill) {
        return Mono.using(backfills::incrementAndGet, count -> backfill, count -> backfills.decrementAndGet());
    }

    /** How many writes have had to be sent again. The first try of such a write may still have landed, and late. */
    int stumbles() {
        return stumbles.get();
    }

    private synchronized boolean holdIfIdle() {
        held = true;
        return !busy;
    }

    private synchronized boolean enter() {
        busy = !held;
        return busy;
    }

    private synchronized void leave() {
        busy = false;
    }

    /** Deleting first also removes a document from the shard that its old key had it on. */
    private Mono<Integer> round() {
        List<Value> ids = follower.position().isEmpty() ? List.of() : keys.take();
        if (ids.isEmpty()) {
            return Mono.just(0);
        }
        boolean alone = backfills.get() == 0;

        Query current = follower.position()
                .orElseThrow()
                .after(Query.find(job.name().database(), job.name().collection(), Query.idIn(ids))
                        .with(doc("collectionUUID", job.source(), "batchSize", ids.size() + 1)));
        Map<Value, String> refused = new ConcurrentHashMap<>();
        Load.Manner manner = new Load.Manner(
                true,
                duplicate -> refused.put(Value.of(duplicate.document()).id().detach(), Words.message(duplicate)));
        return Flux.fromIterable(ids)
                .buffer(Math.max(KEYS_PER_DELETE, 1 + ids.size() / PARALLEL_DELETES))
                .flatMapDelayError(some -> shadow.delete(Query.idIn(some)), PARALLEL_DELETES, 1)
                .onErrorMap(
                        Exceptions::isMultiple,
                        errors -> Exceptions.unwrapMultiple(errors).get(0))
                .then(cluster.servers().pick(ReadPreference.primary()))
                .flatMapMany(node -> node.batches(current, Scan.BATCH_BYTES))
                .concatMap(batch -> shadow.insert(batch, Map.of(), manner), 0)
                .doOnNext(smooth -> stumbles.addAndGet(smooth ? 0 : 1))
                .then(Mono.defer(() -> refused.isEmpty() ? Mono.fromRunnable(keys::done) : setAside(refused, alone)))
                .thenReturn(ids.size());
    }

    /** A unique value is refused until the document that gave it up has been copied again. */
    private Mono<Void> setAside(Map<Value, String> refused, boolean alone) {
        return ChangeFeed.now(cluster)
                .doOnNext(now -> keys.doneExcept(refused.keySet(), now, alone && backfills.get() == 0)
                        .forEach((id, strikes) -> {
                            if (strikes >= STRIKES) {
                                throw new ShardkitException("Under the key " + job.key() + ", the document with _id "
                                        + id + " in " + job.name()
                                        + " would share a shard with another that has the same _id or unique value. Change or delete one of the two, then run the command again. "
                                        + refused.get(id));
                            }
                        }))
                .then();
    }
}
