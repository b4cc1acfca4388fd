package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.changes.Change;
import dev.shardkit.changes.ChangedKeys;
import dev.shardkit.changes.Follower;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.support.ShardkitException;
import java.util.Set;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** All that runs in the background to keep the copy current, from before the backfill until the swap. */
final class Mirror {
    /** After one of these, writes to the collection can have gone by under another name. */
    private static final Set<String> BREAKS = Set.of("rename", "drop", "dropDatabase", "reshardCollection");

    private final Lease lease;
    private final Shadow shadow;
    private final Tracker tracker;
    private final Follower follower;
    private final DoubleWriter writer;
    private final Pace pace;
    private final Activity activity;
    private final Sinks.Empty<Void> failure = Sinks.empty();
    private volatile BsonTimestamp lastWrite = new BsonTimestamp();

    /** The feed has missed writes, or may have, so the copy is of no use. */
    static final class Gap extends ShardkitException {
        Gap(String why) {
            super(why);
        }
    }

    Mirror(Cluster cluster, Lease lease, Shadow shadow, ReshardRequest.Copying copying, Tracker tracker) {
        Job job = lease.job();
        this.lease = lease;
        this.shadow = shadow;
        this.tracker = tracker;
        this.follower =
                new Follower(cluster, job.name(), job.appliedUpTo(), job.key().paths());
        this.writer = new DoubleWriter(cluster, job, shadow, follower);
        this.pace = new Pace(cluster, lease, follower, copying, tracker);
        this.activity = new Activity(cluster, job);
    }

    /**
     * Keeps the copy current while the work runs. A failure reaches the work only through {@link #guard}, so that a
     * cut-over can be brought to an end in order.
     *
     * @param interruption fails when the job is to stop
     */
    <T> Mono<T> during(Mono<T> work, Mono<Void> interruption) {
        Mono<Void> following = follower.run(this::observe)
                .onErrorMap(
                        ServerError.is(ServerError.HISTORY_LOST),
                        error -> new Gap("The oplog no longer reaches back to where the double-writes had got to."));
        return Mono.using(
                () -> {
                    lease.reporting(this::report);
                    return Mono.firstWithSignal(following, writer.run(), pace.run(), activity.run(), interruption)
                            .subscribe(null, failure::tryEmitError);
                },
                running -> work,
                Disposable::dispose);
    }

    <T> Mono<T> guard(Mono<T> step) {
        return Mono.firstWithSignal(failure.asMono().then(Mono.never()), step);
    }

    /** Whether the feed has shown an insert or update later than this. */
    boolean wroteAfter(BsonTimestamp time) {
        return lastWrite.compareTo(time) > 0;
    }

    Shadow shadow() {
        return shadow;
    }

    Follower follower() {
        return follower;
    }

    DoubleWriter writer() {
        return writer;
    }

    Pace pace() {
        return pace;
    }

    Activity activity() {
        return activity;
    }

    private void observe(Change change) {
        if (BREAKS.contains(change.type()) && !change.isOn(shadow.uuid())) {
            throw new Gap("The change stream of " + lease.job().name() + " was broken off by a " + change.type() + ".");
        }
        if (change.id() != null && !change.isDelete()) {
            lastWrite = change.time();
        }
        activity.observe(change);
    }

    /** The time is read first: what the events before it showed must be in the same write. */
    private BsonDocument report() {
        ChangedKeys keys = follower.keys();
        BsonDocument fields = doc(
                Job.APPLIED_UP_TO,
                keys.doneUpTo(),
                Job.PROGRESS,
                tracker.progress(pace.throttled(), follower.lag(), keys.size()).toBson());
        fields.putAll(activity.seen());
        return fields;
    }
}
