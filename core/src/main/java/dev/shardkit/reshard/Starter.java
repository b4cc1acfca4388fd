package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import com.mongodb.ReadPreference;
import dev.shardkit.backup.Backup;
import dev.shardkit.backup.BackupRequest;
import dev.shardkit.catalog.Catalog;
import dev.shardkit.catalog.KeyChange;
import dev.shardkit.catalog.Listed;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Selection;
import dev.shardkit.changes.ChangeFeed;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.reshard.plan.Candidate;
import dev.shardkit.reshard.plan.Plan;
import dev.shardkit.reshard.plan.Planner;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Stop;
import dev.shardkit.support.Waits;
import dev.shardkit.support.Words;
import dev.shardkit.transfer.ReadOptions;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import reactor.core.publisher.Mono;

/** Gets this process a job and a copy to work on: new ones, or those that another process has left. */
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

    Starter(Cluster cluster, ReshardRequest request, Tracker tracker, Stop stop) {
        this.cluster = cluster;
        this.request = request;
        this.name = request.name();
        this.tracker = tracker;
        this.stop = stop;
        this.store = new JobStore(cluster, name);
        this.recovery = new Recovery(cluster, name, tracker);
    }

    Mono<ReshardResult> start() {
        return tracker.enter(Phase.PREPARING, "Planning", 0)
                .then(current())
                .singleOptional()
                .flatMap(found -> {
                    Mono<ReshardResult> begin = hasKey().flatMap(
                                    has -> has ? Mono.just(ReshardResult.found(name, request.key(), false)) : begin());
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
        return hasKey(cluster, name, key)
                .flatMap(has -> has ? Mono.just(ReshardResult.found(name, key, true)) : Mono.error(aborted(name)));
    }

    static ShardkitException aborted(Namespace name) {
        return new ShardkitException("The job was aborted, and " + name + " keeps its key.");
    }

    private Mono<ReshardResult> begin() {
        return stop.guard(plan().delayUntil(plan -> backUp()))
                .flatMap(plan -> store.create(Job.initial(
                                request, requireNonNull(plan.source().uuid())))
                        .flatMap(lease -> work(lease, Optional.of(plan), RESTARTS)))
                .switchIfEmpty(Mono.error(this::taken));
    }

    private Mono<Plan> plan() {
        Mono<?> fence = request.switching().fence() == FenceChoice.GATEWAY
                ? Fences.choose(cluster, name, FenceChoice.GATEWAY, doc())
                : Mono.empty();
        return fence.then(Planner.plan(cluster, request.target())).doOnNext(plan -> {
            Candidate candidate = plan.candidates().get(0);
            plan.requireFit(candidate);
            plan.warnings(candidate).forEach(tracker::notice);
            tracker.notice("The swap at the end drops the old " + name + " for good."
                    + (request.backupFirst() == null ? " To keep a copy of it, use --backup-first." : ""));
        });
    }

    private Mono<?> backUp() {
        String repository = request.backupFirst();
        if (repository == null) {
            return Mono.empty();
        }
        BackupRequest backup = BackupRequest.of(request.connection(), repository)
                .withSelection(Selection.exactly(name))
                .withReading(ReadOptions.DEFAULT
                        .withRoute(request.copying().route())
                        .withMaxRate(request.copying().maxRate()));
        return Backup.run(backup, tracker)
                .doOnNext(taken ->
                        tracker.notice("Backup " + taken.id() + " holds " + name + " as it was before the job."));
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

    private Mono<ReshardResult> startOver(Lease lease, Mirror.Gap gap) {
        return requireSource(lease.job())
                .then(Mono.fromRunnable(() -> tracker.notice(gap.getMessage() + " Copying again from the start.")))
                .then(lease.record(doc(), Job.COPIED, Job.COPIED_UP_TO))
                .then(run(lease, Optional.empty()));
    }

    private Mono<ReshardResult> run(Lease lease, Optional<Plan> plan) {
        Mono<Void> abort = lease.awaitOrder(job -> job.has(Job.ABORTED)).then(Mono.error(() -> aborted(name)));
        return Mono.firstWithSignal(stop.guard(abort).then(Mono.never()), Mono.defer(() -> reopen(lease.job())))
                .switchIfEmpty(Mono.defer(() -> create(lease, plan)))
                .flatMap(shadow -> new Run(cluster, request, lease, shadow, tracker)
                        .run(stop.guard(abort))
                        .onErrorResume(
                                ServerError.class,
                                error -> requireSource(lease.job()).then(Mono.error(error))))
                .switchIfEmpty(
                        Mono.defer(() -> lease.end().thenReturn(ReshardResult.found(name, request.key(), false))));
    }

    /** Renaming the copy shuts out whatever the last owner still has on its way. Empty if there is nothing to go on with. */
    private Mono<Shadow> reopen(Job job) {
        if (!job.hasCopy()) {
            return Mono.empty();
        }
        return requireSource(job)
                .then(tracker.enter(Phase.PREPARING, "Taking the copy over, once any index build on it has ended", 0))
                .then(new Shadows(cluster, job).renameAway())
                .doOnNext(fresh -> tracker.notice(
                        "Going on with the copy that an earlier run left, which keeps its zones and chunks."))
                .flatMap(fresh -> Shadow.open(cluster, job, fresh, job.shadow()));
    }

    /** Empty if the collection has got the key by other means since it was looked at. */
    private Mono<Shadow> create(Lease lease, Optional<Plan> planned) {
        Mono<Plan> plan = Mono.justOrEmpty(planned)
                .filterWhen(earlier -> Listed.has(
                        cluster, name, requireNonNull(earlier.source().uuid())))
                .switchIfEmpty(hasKey().filter(has -> !has).flatMap(lacks -> plan()));
        // An earlier copy's progress must not be taken for this one's.
        lease.reporting(() ->
                doc(Job.PROGRESS, ReshardStatus.Progress.of(Phase.PREPARING).toBson()));
        return lease.record(doc(), Job.COPIED, Job.COPIED_UP_TO)
                .then(new Shadows(cluster, lease.job()).dropAll())
                .then(plan)
                .delayUntil(fit -> tracker.enter(Phase.PREPARING, "Creating the shadow", 0))
                .flatMap(fit -> new ShadowDefinition(cluster, lease.job())
                        .create(fit.source(), fit.candidates().get(0))
                        // The feed starts here, before the first slice is read.
                        .delayUntil(shadow -> ChangeFeed.now(cluster)
                                .flatMap(now -> lease.record(doc(
                                        Job.SOURCE,
                                        fit.source().uuid(),
                                        Job.SHADOW,
                                        shadow.uuid(),
                                        Job.APPLIED_UP_TO,
                                        now)))));
    }

    private Mono<Void> requireSource(Job job) {
        return Listed.has(cluster, name, job.source())
                .zipWith(Listed.has(cluster, name, job.shadow()), Boolean::logicalOr)
                .flatMap(there -> there ? Mono.empty() : Mono.error(ShadowDefinition.sourceGone(job)));
    }

    private Mono<Boolean> hasKey() {
        return hasKey(cluster, name, request.key());
    }

    static Mono<Boolean> hasKey(Cluster cluster, Namespace name, ShardKey key) {
        return Catalog.read(cluster, ReadPreference.primary(), Selection.exactly(name))
                .map(catalog -> catalog.find(name)
                        .filter(found -> KeyChange.has(found.definition(), key))
                        .isPresent());
    }
}
