package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.catalog.Listed;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Connection;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Stop;
import dev.shardkit.support.Waits;
import dev.shardkit.support.Words;
import java.time.Duration;
import java.util.Optional;
import org.bson.BsonDocument;
import reactor.core.publisher.Mono;

/** What an operator can tell a job from any machine. Orders go through the job's document, which its owner reads twice a second. */
final class Controls {
    private static final Duration GLANCE = Duration.ofMillis(100);

    private final Cluster cluster;
    private final Namespace name;
    private final Tracker tracker;
    private final JobStore store;
    private final Recovery recovery;

    Controls(Cluster cluster, Namespace name, Tracker tracker) {
        this.cluster = cluster;
        this.name = name;
        this.tracker = tracker;
        this.store = new JobStore(cluster, name);
        this.recovery = new Recovery(cluster, name, tracker);
    }

    Mono<ReshardStatus> status() {
        return recovery.run()
                .then(store.read())
                .map(Job::status)
                .switchIfEmpty(requireCollection()
                        .thenReturn(new ReshardStatus(
                                name, null, false, false, ReshardStatus.Progress.of(Phase.NONE), null)));
    }

    Mono<ReshardStatus> pause(boolean paused) {
        return job().flatMap(job -> order(job, doc(paused ? "$set" : "$unset", doc(Job.PAUSED, true))))
                .then(status());
    }

    /** Gives whether there was a job. */
    Mono<Boolean> abort() {
        return recovery.run()
                .then(store.read())
                .flatMap(job -> order(job, doc("$set", doc(Job.ABORTED, true)))
                        .then(tracker.enter(Phase.NONE, "Aborting", 0))
                        .then(Waits.until(same(job).flatMap(this::discard).defaultIfEmpty(true), GLANCE))
                        .then(job.has(Job.SWAPPED) ? Mono.empty() : requireNotSwapped(job))
                        .thenReturn(true))
                .switchIfEmpty(requireCollection().thenReturn(false));
    }

    /** Has the job's owner cut over, and waits for the end. A job without an owner is taken over. */
    Mono<ReshardResult> cutover(Connection connection, Job.Go go, Stop stop) {
        BsonDocument order = doc("$set", doc(Job.CUTOVER, go.toBson()), "$unset", doc(Job.ERROR, true));
        return job().flatMap(job -> {
            if (job.has(Job.PAUSED)) {
                throw new ShardkitException(
                        "The job is paused, which holds back the cut-over. First run: shardkit reshard resume "
                                + Words.forShell(name));
            }
            ReshardRequest request = job.request(connection);
            Mono<Void> ownerGone =
                    Waits.until(same(job).map(now -> !now.owned()).defaultIfEmpty(true), GLANCE);
            Mono<ReshardResult> round = stop.guard(ownerGone)
                    .then(same(job))
                    .flatMap(now -> requireGoing(now)
                            .then(store.claim(now))
                            .flatMap(lease -> lease.record(doc(Job.CUTOVER, go.toBson()))
                                    .then(new Starter(cluster, request, tracker, stop).goOn(lease)))
                            .map(Optional::of)
                            .defaultIfEmpty(Optional.empty()))
                    .switchIfEmpty(Starter.outcome(cluster, name, job.key()).map(Optional::of))
                    .flatMap(Mono::justOrEmpty);
            return (job.has(Job.SWAPPED) ? requireGoing(job) : Mono.empty())
                    .then(Fences.choose(
                            cluster, name, go.fenceOr(request.switching().fence()), job.state()))
                    .then(order(job, order))
                    .then(tracker.enter(Phase.CUTTING_OVER, "Waiting for the cut-over", 0))
                    .then(Waits.forValue(round, GLANCE));
        });
    }

    /** An owner that has failed since the order was given has the answer to it. */
    private Mono<Void> requireGoing(Job job) {
        String error = job.error();
        return job.has(Job.ABORTED)
                ? Mono.error(Starter.aborted(name))
                : error == null ? Mono.empty() : Mono.error(new ShardkitException(error));
    }

    /** Gives whether it is done. The owner has to let go first, and a cut-over has to be ended. */
    private Mono<Boolean> discard(Job job) {
        return job.owned() || job.attempt().isPresent()
                ? recovery.run().thenReturn(false)
                : store.seize(job)
                        .flatMap(lease -> Starter.discard(cluster, lease).thenReturn(true))
                        .defaultIfEmpty(false);
    }

    private Mono<Void> requireNotSwapped(Job job) {
        return Preparation.hasKey(cluster, name, job.key())
                .flatMap(has -> has
                        ? Mono.error(new ShardkitException(
                                "It was too late to abort: " + name + " now has the key " + job.key() + "."))
                        : Mono.empty());
    }

    private Mono<Job> job() {
        return recovery.run()
                .then(store.read())
                .switchIfEmpty(requireCollection()
                        .then(Mono.error(() -> new ShardkitException(
                                name + " is not being resharded. To see its key: shardkit reshard plan "
                                        + Words.forShell(name)))));
    }

    private Mono<Job> same(Job job) {
        return store.read().filter(now -> now.id().equals(job.id()));
    }

    private Mono<Job> order(Job job, BsonDocument change) {
        return store.update(doc("id", job.id()), change);
    }

    private Mono<Void> requireCollection() {
        return Listed.find(cluster, name)
                .filter(Optional::isEmpty)
                .flatMap(none ->
                        Mono.error(new ShardkitException("There is no collection " + name + " in " + cluster + ".")));
    }
}
