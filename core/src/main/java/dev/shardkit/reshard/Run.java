package dev.shardkit.reshard;

import com.mongodb.ReadPreference;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.support.Words;
import dev.shardkit.transfer.Size;
import java.util.Optional;
import reactor.core.publisher.Mono;

/** One process's work on a job, from wherever the journal says that it had got to. */
final class Run {

    private static final int RECHECKS = 3;

    private final Cluster cluster;
    private final ReshardRequest request;
    private final Lease lease;
    private final Job job;
    private final Tracker tracker;
    private final Mirror mirror;
    private final Reader reader;
    private final Backfill backfill;
    private volatile long documents;

    /** How many double-writes had been sent twice when the last comparison began; negative if one is due anyway. */
    private volatile int stumblesProved = -1;

    private int comparisons;

    Run(Cluster cluster, ReshardRequest request, Lease lease, Shadow shadow, Tracker tracker) {
        this.cluster = cluster;
        this.request = request;
        this.lease = lease;
        this.job = lease.job();
        this.tracker = tracker;
        this.mirror = new Mirror(cluster, lease, shadow, request.copying(), tracker);
        this.reader = new Reader(cluster, request.copying(), mirror.pace(), tracker);
        this.backfill = new Backfill(lease, mirror, reader, request.copying().route());
    }

    /** @param interruption fails when the job is to stop */
    Mono<ReshardResult> run(Mono<Void> interruption) {
        Mono<FenceChoice> ready = copy().then(index()).then(prove()).then(hold());
        return mirror.during(mirror.guard(ready).flatMap(this::cutOver), interruption);
    }

    private Mono<Void> copy() {
        return job.has(Job.COPIED)
                ? Mono.empty()
                : slices(Phase.COPYING, "Copying", 1).flatMap(backfill::run);
    }

    private Mono<Void> index() {
        return mirror.pace()
                .mayWork()
                .then(tracker.enter(Phase.INDEXING, "Building indexes", 0))
                .then(new ShadowDefinition(cluster, job).align(mirror.shadow()))
                .flatMap(aligned -> mirror.shadow().requirePlaced(aligned.wanted(), backfill.direct()));
    }

    /** Compares both sides, unless that has been done and nothing has cast doubt on it since. */
    private Mono<Void> prove() {
        return Mono.defer(() -> {
            int stumbles = mirror.writer().stumbles();
            if (stumblesProved == stumbles || (stumblesProved >= 0 && comparisons > RECHECKS)) {
                return Mono.empty();
            }
            stumblesProved = stumbles;
            comparisons++;
            return slices(Phase.COMPARING, "Comparing", 2)
                    .flatMap(new Comparer(job, mirror, reader, backfill, tracker)::run)
                    .doOnNext(count -> documents = count)
                    .then();
        });
    }

    /** Gives the fence to use. */
    private Mono<FenceChoice> hold() {
        FenceChoice asked = request.switching().fence();
        return Mono.defer(() -> {
            Optional<Job.Go> given = lease.orders().go();
            if (given.isPresent() || !request.switching().hold()) {
                return Mono.just(given.map(go -> go.fenceOr(asked)).orElse(asked));
            }
            tracker.notice("The copy is ready, and is kept current. To swap it in: shardkit reshard cutover "
                    + Words.forShell(job.name()));
            return tracker.enter(Phase.HOLDING, "Holding", 0)
                    .then(lease.awaitOrder(told -> told.go().isPresent())
                            .map(told -> told.go().orElseThrow()))
                    .doOnNext(go -> stumblesProved = go.recheck() ? -1 : stumblesProved)
                    .map(go -> go.fenceOr(asked));
        });
    }

    private Mono<ReshardResult> cutOver(FenceChoice fence) {
        Cutover cutover =
                new Cutover(cluster, lease, mirror, tracker, request.switching().budget());
        return Watchdog.during(
                request.connection(),
                lease,
                watchdog -> cutover.run(fence, watchdog, prove())
                        .then(Mono.fromSupplier(() -> new ReshardResult(
                                job.name(), job.key(), true, documents, cutover.attempts(), cutover.refused()))));
    }

    /** @param sides how many times the phase reads each byte */
    private Mono<Slices> slices(Phase phase, String name, int sides) {
        return Size.read(cluster, job.name(), ReadPreference.primary())
                .map(shards -> shards.values().stream().mapToLong(Size::bytes).sum())
                .delayUntil(bytes -> tracker.enter(phase, name, sides * bytes))
                .map(bytes -> new Slices(
                        cluster, job.name(), bytes, request.copying(), behind -> tracker.reached(sides * behind)));
    }
}
