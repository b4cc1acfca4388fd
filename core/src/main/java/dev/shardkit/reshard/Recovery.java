package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.catalog.FencedOptions;
import dev.shardkit.catalog.Listed;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Route;
import dev.shardkit.spi.Fence;
import java.util.function.Predicate;
import reactor.core.publisher.Mono;

/** Gets writes flowing again after a process has died, or frozen, in the middle of a cut-over. */
final class Recovery {
    private final Cluster cluster;
    private final Namespace name;
    private final JobStore store;
    private final Tracker tracker;

    Recovery(Cluster cluster, Namespace name, Tracker tracker) {
        this.cluster = cluster;
        this.name = name;
        this.store = new JobStore(cluster, name);
        this.tracker = tracker;
    }

    /** Leaves alone an attempt whose owner is alive. */
    Mono<Void> run() {
        return run(job -> false);
    }

    /** @param dead whether the job's owner is known to be, so that its lease need not run out first */
    Mono<Void> run(Predicate<Job> dead) {
        return store.read()
                .filter(job -> job.attempt().isPresent())
                .flatMap(job -> dead.test(job) ? store.seize(job).switchIfEmpty(store.claim(job)) : store.claim(job))
                .flatMap(lease -> lease.holding(conclude(lease)))
                .onErrorComplete(error -> error instanceof Conclusion.Unfinished || error instanceof Lease.Lost)
                .then(liftStray());
    }

    /** Gives whether the job is still there to go on with. */
    Mono<Boolean> settle(Lease lease) {
        if (lease.job().attempt().isEmpty()) {
            return Mono.just(true);
        }
        Conclusion conclusion = new Conclusion(cluster, lease, tracker, () -> {});
        return conclusion
                .undo(fresh -> {})
                .delayUntil(undone -> undone ? Mono.empty() : conclusion.finish())
                .doOnNext(undone -> tracker.notice("A cut-over of " + name + " had been broken off. It is now "
                        + (undone ? "undone" : "finished") + ", and writes go through."));
    }

    private Mono<Void> conclude(Lease lease) {
        return settle(lease)
                .filter(Boolean::booleanValue)
                .flatMap(undone -> lease.record(
                        doc(Job.ERROR, "Its process stopped responding during the cut-over, which has been undone.")));
    }

    /** A process that froze just before fencing does so when it wakes, although its attempt has been undone. */
    private Mono<Void> liftStray() {
        // The fence is read first: an attempt is in the journal from before its fence is raised until after it is
        // lifted.
        return Listed.find(cluster, name)
                .flatMap(Mono::justOrEmpty)
                .flatMap(found -> Mono.justOrEmpty(FencedOptions.id(found.options())
                        .map(id -> new Fence.Target(name, requireNonNull(found.uuid()), id))))
                .filterWhen(target ->
                        store.read().map(job -> job.attempt().isEmpty()).defaultIfEmpty(true))
                .flatMap(target ->
                        new Blockers(cluster, name, Route.AUTO).forcing(Fences.VALIDATOR.lift(cluster, target)));
    }
}
