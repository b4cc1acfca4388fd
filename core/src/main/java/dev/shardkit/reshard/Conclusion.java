package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.catalog.Listed;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.spi.Fence;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import dev.shardkit.transfer.Ddl;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.bson.BsonBinary;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Brings a cut-over attempt to its end from the journal alone, so that any process can. Each step is safe to repeat, and
 * the attempt stays in the journal until all are done.
 */
final class Conclusion {
    private final Cluster cluster;
    private final Lease lease;
    private final Tracker tracker;
    private final Runnable onLift;
    private final Blockers blockers;
    private final Ddl ddl;

    /** The swap is made and writes are back, but something has been left for the operator. */
    static final class Unfinished extends ShardkitException {
        Unfinished(String message) {
            super(message);
        }
    }

    Conclusion(Cluster cluster, Lease lease, Tracker tracker, Runnable onLift) {
        this.cluster = cluster;
        this.lease = lease;
        this.tracker = tracker;
        this.onLift = onLift;
        this.blockers = new Blockers(cluster, lease.job());
        this.ddl = new Ddl(cluster);
    }

    /**
     * Gives whether the attempt is undone. If not, the rename has happened, and it has to be finished.
     *
     * @param onRename hears the copy's new name
     */
    Mono<Boolean> undo(Consumer<Namespace> onRename) {
        Job job = lease.job();
        if (job.attempt().isEmpty()) {
            return Mono.just(true);
        }
        return tracker.enter(Phase.CUTTING_OVER, "Undoing the cut-over", 0)
                .then(blockers.forcing(new Shadows(cluster, job).renameAway()).doOnNext(onRename))
                // A rename that is still on its way must now fail, so whichever collection has the name keeps it.
                .then(hasName(job.shadow()))
                .flatMap(swapped -> swapped
                        ? Mono.just(false)
                        : onSource(awaitChanges().then(lift(job.source())).then(restoreLayout()))
                                .then(lease.record(doc(), Job.ATTEMPT))
                                .thenReturn(true));
    }

    /** For a process that has lost the job in mid-attempt: what it did since then is in nobody else's journal. */
    Mono<Void> retract() {
        return lease.job().attempt().isEmpty()
                ? Mono.empty()
                : onSource(awaitChanges().then(restoreLayout()));
    }

    /** For after the rename. It ends the job. */
    Mono<Void> finish() {
        Job job = lease.job();
        Attempt attempt = attempt();
        List<String> problems = new CopyOnWriteArrayList<>();
        return tracker.cuttingOver("applying late writes")
                .then(noting(
                        problems,
                        "Writes from the last instant before the swap may be missing: ",
                        attempt.lifted() ? Mono.empty() : new LateWrites(cluster, lease).apply()))
                .then(change(attempt.beforeLift(), problems))
                // The collection is what the old one was when it went, and only deletes have reached it since.
                .then(tracker.cuttingOver("lifting the fence"))
                .then(lift(job.shadow()))
                .then(Mono.defer(() -> problems.isEmpty() ? lease.record(doc(Attempt.LIFTED, true)) : Mono.empty()))
                .then(tracker.cuttingOver("finishing"))
                .then(change(attempt.afterLift(), problems))
                .then(noting(
                        problems,
                        "Its balancer settings are not in place: ",
                        attempt.balancing().passOn(cluster, job.name())))
                .then(new Shadows(cluster, job).dropAll())
                .then(Mono.defer(() -> problems.isEmpty() ? lease.end() : keep(problems)));
    }

    /** Only a fault that may pass is a reason to leave the fence up. */
    private static Mono<Void> noting(List<String> problems, String what, Mono<Void> step) {
        return step.onErrorResume(
                error -> error instanceof ShardkitException && !(error instanceof Lease.Lost) && !Faults.passing(error),
                error -> {
                    problems.add(what + Words.message(error));
                    return Mono.empty();
                });
    }

    /** The job stays, so that the operator hears of this even if it was the watchdog that finished. */
    private Mono<Void> keep(List<String> problems) {
        Job job = lease.job();
        String message = job.name() + " has its new key and takes writes, but needs attention.\n  "
                + String.join("\n  ", problems)
                + "\nWhen that is dealt with, this clears the message and changes nothing else: shardkit reshard abort "
                + Words.forShell(job.name());
        return lease.record(doc(Job.SWAPPED, true, Job.ERROR, message), Job.ATTEMPT)
                .then(Mono.error(new Unfinished(message)));
    }

    private Mono<Void> change(List<RawBsonDocument> changes, List<String> problems) {
        Job job = lease.job();
        return Flux.fromIterable(changes)
                .concatMap(change -> noting(
                        problems,
                        change.toJson() + " is not set: ",
                        blockers.forcing(ddl.modify(job.name(), job.shadow(), change))))
                .then();
    }

    /** A change of nothing queues behind a fence that the servers are still putting up. */
    private Mono<Void> awaitChanges() {
        return blockers.forcing(ddl.modify(lease.job().name(), lease.job().source(), doc()));
    }

    private Mono<Void> lift(BsonBinary collection) {
        Fence.Target target =
                new Fence.Target(lease.job().name(), collection, attempt().id());
        List<String> lastFirst = new ArrayList<>(attempt().fences());
        Collections.reverse(lastFirst);
        return Flux.fromIterable(lastFirst)
                .concatMap(name -> Mono.justOrEmpty(Fences.named(name)))
                .concatMap(fence -> blockers.forcing(fence.lift(cluster, target)))
                .then(Mono.fromRunnable(onLift));
    }

    private Mono<Void> restoreLayout() {
        Namespace name = lease.job().name();
        return ddl.addZones(name, attempt().zones()).then(attempt().balancing().allowOnSource(cluster, name, true));
    }

    /** Somebody may have dropped the source. */
    private Mono<Void> onSource(Mono<Void> step) {
        return hasName(lease.job().source()).flatMap(there -> there ? step : Mono.empty());
    }

    private Mono<Boolean> hasName(BsonBinary collection) {
        return Listed.has(cluster, lease.job().name(), collection);
    }

    private Attempt attempt() {
        return lease.job().attempt().orElseThrow();
    }
}
