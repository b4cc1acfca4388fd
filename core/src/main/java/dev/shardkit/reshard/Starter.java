package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.reshard.plan.Plan;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Stop;
import dev.shardkit.support.Waits;
import dev.shardkit.support.Words;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import reactor.core.publisher.Mono;

/** Gets this process the lease of a job, new or left by another, and sees the job through under it. */
final class Starter {
    private static final int RESTARTS = 5;
    private static final Duration GLANCE = Duration.ofMillis(100);

    /** How long another process may take to end a cut-over before it is taken to be running the job. */
    private static final Duration CONCLUDING = Duration.ofSeconds(20);

    private final Cluster cluster;
    private final ReshardRequest request;
    private final Namespace name;
    private final Tracker tracker;
    private final Stop stop;
    private final JobStore store;
    private final Recovery recovery;
    private final Preparation preparation;

    Starter(Cluster cluster, ReshardRequest request, Tracker tracker, Stop stop) {
        this.cluster = cluster;
        this.request = request;
        this.name = request.name();
        this.tracker = tracker;
        this.stop = stop;
        this.store = new JobStore(cluster, name);
        this.recovery = new Recovery(cluster, name, tracker);
        this.preparation = new Preparation(cluster, request, tracker);
    }

    Mono<ReshardResult> start() {
        return tracker.enter(Phase.PREPARING, "Planning", 0)
                .then(current())
                .singleOptional()
                .flatMap(found -> {
                    Mono<ReshardResult> begin = preparation
                            .hasKey()
                            .flatMap(has -> has ? Mono.just(ReshardResult.found(name, request.key(), false)) : begin());
                    if (found.isEmpty()) {
                        return begin;
                    }
                    Job job = found.get();
                    return job.has(Job.ABORTED)
                            ? claim(job)
                                    .flatMap(lease -> discard(cluster, lease))
                                    .then(begin)
                            : takeOver(job, RESTARTS);
                });
    }

    /** Goes on with a job whose lease this process has just got. */
    Mono<ReshardResult> goOn(Lease lease) {
        return work(lease, Optional.empty(), RESTARTS);
    }

    static Mono<Void> discard(Cluster cluster, Lease lease) {
        return lease.holding(new Shadows(cluster, lease.job()).dropAll().then(lease.end()));
    }

    /** How a job ended that is no longer there. */
    static Mono<ReshardResult> outcome(Cluster cluster, Namespace name, ShardKey key) {
        return Preparation.hasKey(cluster, name, key)
                .flatMap(has -> has ? Mono.just(ReshardResult.found(name, key, true)) : Mono.error(aborted(name)));
    }

    static ShardkitException aborted(Namespace name) {
        return new ShardkitException("The job was aborted, and " + name + " keeps its key.");
    }

    private Mono<ReshardResult> begin() {
        return stop.guard(preparation.plan().delayUntil(plan -> preparation.backUp()))
                .flatMap(plan -> store.create(Job.initial(
                                request, requireNonNull(plan.source().uuid())))
                        .flatMap(lease -> work(lease, Optional.of(plan), RESTARTS)))
                .switchIfEmpty(Mono.error(this::taken));
    }

    /** The job, once any cut-over that was broken off has been ended: by this process, or by the dead one's watchdog. */
    private Mono<Job> current() {
        Mono<Boolean> concluded = recovery.run()
                .then(store.read())
                .map(job -> job.attempt().isEmpty())
                .defaultIfEmpty(true);
        return Mono.defer(() -> {
            Instant limit = Instant.now().plus(CONCLUDING);
            return Waits.until(concluded.map(done -> done || Instant.now().isAfter(limit)), GLANCE)
                    .then(store.read());
        });
    }

    private Mono<ReshardResult> takeOver(Job job, int restarts) {
        if (job.has(Job.SWAPPED)) {
            return Mono.error(new ShardkitException(requireNonNull(job.error())));
        }
        if (!job.key().equals(request.key())) {
            return Mono.error(new ShardkitException(name + " is being resharded to " + job.key()
                    + ". Let that finish, or run: shardkit reshard abort " + Words.forShell(name)));
        }
        return claim(job).flatMap(lease -> work(lease, Optional.empty(), restarts));
    }

    /** A watchdog gives the job up a moment after it has undone a cut-over, so one sign of life proves little. */
    private Mono<Lease> claim(Job job) {
        return store.claim(job)
                .switchIfEmpty(store.read().flatMap(store::claim))
                .switchIfEmpty(Mono.error(this::taken));
    }

    private ShardkitException taken() {
        return new ShardkitException("Another process is resharding " + name
                + ". To follow it: shardkit reshard status " + Words.forShell(name));
    }

    private Mono<ReshardResult> work(Lease lease, Optional<Plan> plan, int restarts) {
        Mono<ReshardResult> work = recovery.settle(lease)
                .flatMap(open -> open
                        ? lease.record(doc(Job.SETTINGS, request.settings()), Job.ERROR)
                                .then(backUpIfOwed(lease))
                                .then(run(lease, plan))
                                .onErrorResume(Mirror.Gap.class, gap -> startOver(lease, gap))
                        : Mono.just(ReshardResult.found(name, request.key(), true)));
        return lease.holding(work).onErrorResume(error -> restarts > 0 && error instanceof Lease.Lost, lost -> {
            tracker.notice(Words.message(lost));
            return new Conclusion(cluster, lease, tracker, () -> {})
                    .retract()
                    .then(current())
                    .filter(job -> job.id().equals(lease.job().id()) && !job.has(Job.ABORTED))
                    .flatMap(job -> takeOver(job, restarts - 1))
                    .switchIfEmpty(outcome(cluster, name, request.key()));
        });
    }

    /** A rerun can ask for the backup that the first run did not. */
    private Mono<Void> backUpIfOwed(Lease lease) {
        return lease.job().has(Job.BACKED_UP)
                ? Mono.empty()
                : stop.guard(preparation.backUp()).flatMap(taken -> lease.record(doc(Job.BACKED_UP, true)));
    }

    private Mono<ReshardResult> startOver(Lease lease, Mirror.Gap gap) {
        return preparation
                .requireSource(lease.job())
                .then(Mono.fromRunnable(() -> tracker.notice(gap.getMessage() + " Copying again from the start.")))
                .then(lease.record(doc(), Job.COPIED, Job.COPIED_UP_TO))
                .then(run(lease, Optional.empty()));
    }

    private Mono<ReshardResult> run(Lease lease, Optional<Plan> plan) {
        Mono<Void> abort = lease.awaitOrder(job -> job.has(Job.ABORTED)).then(Mono.error(() -> aborted(name)));
        return Mono.firstWithSignal(
                        stop.guard(abort).then(Mono.never()), Mono.defer(() -> preparation.reopen(lease.job())))
                .switchIfEmpty(Mono.defer(() -> preparation.create(lease, plan)))
                .flatMap(shadow -> new Run(cluster, request, lease, shadow, tracker)
                        .run(stop.guard(abort))
                        .onErrorResume(
                                ServerError.class,
                                error -> preparation.requireSource(lease.job()).then(Mono.error(error))))
                .switchIfEmpty(
                        Mono.defer(() -> lease.end().thenReturn(ReshardResult.found(name, request.key(), false))));
    }
}
