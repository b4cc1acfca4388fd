package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.changes.ChangeFeed;
import dev.shardkit.changes.ChangedKeys;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.reshard.plan.Placement;
import dev.shardkit.spi.Fence;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Waits;
import dev.shardkit.support.Words;
import dev.shardkit.transfer.Ddl;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** Swaps the copy in, in as many attempts as it takes. An attempt either ends with the swap or leaves the source as it was. */
final class Cutover {
    private static final int ATTEMPTS = 10;
    private static final int GENERATIONS = 3;
    private static final int ZONES_IN_THE_WAY = 125;
    private static final Duration GLANCE = Duration.ofMillis(200);

    private final Cluster cluster;
    private final Lease lease;
    private final Job job;
    private final Mirror mirror;
    private final Tracker tracker;
    private final Duration budget;
    private final ShadowDefinition definition;
    private final Blockers blockers;
    private final Conclusion conclusion;
    private final Ddl ddl;
    private volatile Mono<Void> raising = Mono.empty();
    private volatile long fencedAt;
    private volatile Duration refused = Duration.ZERO;
    private int attempts;

    /** The attempt is to be undone, and another may go better. */
    private static final class Abandoned extends ShardkitException {
        Abandoned(String why) {
            super(why);
        }
    }

    Cutover(Cluster cluster, Lease lease, Mirror mirror, Tracker tracker, Duration budget) {
        this.cluster = cluster;
        this.lease = lease;
        this.job = lease.job();
        this.mirror = mirror;
        this.tracker = tracker;
        this.budget = budget;
        this.definition = new ShadowDefinition(cluster, job);
        this.blockers = new Blockers(cluster, job);
        this.conclusion = new Conclusion(cluster, lease, tracker, this::lifted);
        this.ddl = new Ddl(cluster);
    }

    int attempts() {
        return attempts;
    }

    /** The longest time for which a fence was up. */
    Duration refused() {
        return refused;
    }

    /** @param proved completes when the copy is known to be equal, and is asked before each attempt */
    Mono<Void> run(FenceChoice choice, Watchdog watchdog, Mono<Void> proved) {
        return mirror.guard(proved.then(prepare(choice, watchdog)))
                .flatMap(this::attempt)
                .retryWhen(
                        Retry.backoff(ATTEMPTS - 1, Duration.ofMillis(500))
                                .maxBackoff(Duration.ofSeconds(15))
                                .filter(Abandoned.class::isInstance)
                                .doBeforeRetry(signal -> tracker.notice("Cut-over attempt " + attempts
                                        + " was undone, and will be tried again: " + Words.message(signal.failure())))
                                .onRetryExhaustedThrow(
                                        (spec, signal) -> new ShardkitException(
                                                "All " + ATTEMPTS + " cut-over attempts were undone, and " + job.name()
                                                        + " is as it was. The last: " + Words.message(signal.failure())
                                                        + " The copy is kept; run the command again at a quieter time, or with a larger --cutover-budget.")));
    }

    private record Ready(ShadowDefinition.Aligned aligned, List<Fence> fences, Attempt attempt) {}

    private Mono<Ready> prepare(FenceChoice choice, Watchdog watchdog) {
        Mono<List<Fence>> fences = Mono.defer(() ->
                Fences.choose(cluster, job.name(), choice, mirror.activity().seen()));
        return tracker.enter(Phase.CUTTING_OVER, "Waiting for a quiet moment", 0)
                .then(mirror.pace().mayWork())
                .then(fences)
                .then(Mono.when(watchdog.ready(), quiet()))
                .then(mirror.pace().mayWork())
                .then(Mono.zip(definition.align(mirror.shadow()), fences, Balancing.read(cluster, job.name())))
                .map(read -> new Ready(
                        read.getT1(),
                        read.getT2(),
                        Attempt.of(
                                read.getT2(),
                                read.getT1().source(),
                                read.getT1().wanted(),
                                read.getT3())));
    }

    /** Waits out what is running. Something may always be, so it gives up on a wholly quiet moment after a few rounds. */
    private Mono<Void> quiet() {
        Namespace name = job.name();
        Mono<List<RawBsonDocument>> busy = Mono.zip(
                new Operations(cluster)
                        .matching(
                                Operations.multiUpdate(name),
                                Operations.multiDelete(name),
                                Operations.indexBuild(name)),
                blockers.lingering(),
                (operations, transactions) -> Stream.concat(operations.stream(), transactions.stream())
                        .toList());
        Mono<Boolean> round = busy.flatMap(first -> {
            if (first.isEmpty()) {
                return Mono.just(true);
            }
            tracker.notice(
                    "Waiting for open transactions, multi-document writes and index builds on " + name + " to end.");
            return Waits.until(busy.map(now -> Collections.disjoint(first, now)), GLANCE)
                    .thenReturn(false);
        });
        Activity activity = mirror.activity();
        Mono<Void> calm = Waits.until(
                () -> {
                    if (activity.electedLately()) {
                        tracker.notice(
                                "A shard has a new primary. Waiting for applications' retries to end before cutting over.");
                    }
                    return !activity.electedLately();
                },
                GLANCE);
        return mirror.pace()
                .caughtUp()
                .then(activity.sample())
                .then(calm)
                .thenMany(round.repeat(GENERATIONS - 1))
                .any(Boolean::booleanValue)
                .then();
    }

    private Mono<Void> attempt(Ready ready) {
        attempts++;
        return mirror.guard(swap(ready)).onErrorResume(this::undo).then(Mono.defer(conclusion::finish));
    }

    private Mono<Void> swap(Ready ready) {
        Attempt attempt = ready.attempt();
        Fence.Target target = new Fence.Target(job.name(), job.source(), attempt.id());
        Mono<Void> drained = raise(ready.fences(), target)
                // No insert or update is under way on any shard, and none can start.
                .then(tracker.cuttingOver("draining"))
                .then(drain(ready, target));
        Mono<Void> fenced = mirror.follower()
                .hurrying(drained)
                // The copy has every write but the latest deletes, and nothing is writing to it.
                .then(tracker.cuttingOver("renaming"))
                .then(Mono.defer(
                        () -> ddl.rename(mirror.shadow().name(), mirror.shadow().uuid(), job.name(), job.source())));
        return tracker.cuttingOver("stopping migrations")
                .then(lease.record(doc(Job.ATTEMPT, attempt.state())))
                // From here on, whoever finds this process dead undoes or finishes the attempt.
                .then(attempt.balancing().allowOnSource(cluster, job.name(), false))
                .then(Placement.clearZones(cluster, job.name()))
                .then(mirror.pace().closeBehind(budget.dividedBy(10)))
                .then(tracker.cuttingOver("fencing"))
                .then(lease.record(doc()))
                .then(Mono.fromRunnable(this::requireGoAhead))
                .then(fenced.timeout(
                        budget,
                        Mono.error(() -> new Abandoned("It ran over its budget of " + budget.toMillis() + " ms."))));
    }

    /** The job has just been read, so an order that was acknowledged before this moment is obeyed. */
    private void requireGoAhead() {
        if (lease.job().has(Job.ABORTED)) {
            throw Starter.aborted(job.name());
        }
        if (lease.job().has(Job.PAUSED)) {
            throw new Abandoned("The job was paused.");
        }
    }

    /** The servers go on with a fence that we have stopped waiting for, so an undo has to wait for it. */
    private Mono<Void> raise(List<Fence> fences, Fence.Target target) {
        return Mono.defer(() -> {
            fencedAt = System.nanoTime();
            raising = Flux.fromIterable(fences)
                    .concatMap(fence -> fence.raise(cluster, target))
                    .then()
                    .cache();
            return raising;
        });
    }

    private Mono<Void> drain(Ready ready, Fence.Target target) {
        ChangedKeys keys = mirror.follower().keys();
        Mono<Boolean> unchanged = Mono.zip(
                definition.stillAligned(ready.aligned(), mirror.shadow()),
                ValidatorFence.stands(cluster, target),
                Boolean::logicalAnd);
        return ChangeFeed.now(cluster)
                .flatMap(fencedBy -> Mono.zip(
                                mirror.follower()
                                        .caughtUp(fencedBy)
                                        .then(mirror.writer().hold())
                                        .thenReturn(true),
                                unchanged)
                        .flatMap(checked -> {
                            if (!checked.getT2()) {
                                throw new Abandoned(
                                        "The indexes or options of " + job.name() + " were changed during it.");
                            }
                            if (mirror.wroteAfter(fencedBy)) {
                                throw new Abandoned(
                                        "An insert or update got through the fence, as those with bypassDocumentValidation do.");
                            }
                            if (keys.halfDone()) {
                                throw new Abandoned("A double-write had to be tried again.");
                            }
                            return lease.record(doc(Attempt.DRAINED_TO, keys.doneUpTo()));
                        }));
    }

    /** Completes if the rename turns out to have happened after all. */
    private Mono<Void> undo(Throwable cause) {
        if (cause instanceof Lease.Lost) {
            return Mono.error(cause);
        }
        boolean worthAnother = cause instanceof Abandoned
                || Faults.passing(cause)
                || ServerError.is(ZONES_IN_THE_WAY).test(cause);
        return blockers.forcing(raising.onErrorComplete())
                .then(lease.record(doc()))
                .then(Mono.defer(() -> conclusion.undo(mirror.shadow()::renamed)))
                .filter(Boolean::booleanValue)
                .flatMap(undone -> {
                    mirror.writer().release();
                    return Mono.error(worthAnother ? new Abandoned(Words.message(Faults.explain(cause))) : cause);
                });
    }

    private void lifted() {
        Duration took = Duration.ofNanos(System.nanoTime() - fencedAt);
        if (fencedAt != 0 && took.compareTo(refused) > 0) {
            refused = took;
        }
        fencedAt = 0;
    }
}
