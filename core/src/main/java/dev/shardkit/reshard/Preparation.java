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
import dev.shardkit.repository.Location;
import dev.shardkit.reshard.plan.Candidate;
import dev.shardkit.reshard.plan.Plan;
import dev.shardkit.reshard.plan.Planner;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.transfer.ReadOptions;
import java.util.Optional;
import reactor.core.publisher.Mono;

/** What comes before the copying: the checks, the backup, and a copy to fill, new or left by an earlier run. */
final class Preparation {
    private final Cluster cluster;
    private final ReshardRequest request;
    private final Namespace name;
    private final Tracker tracker;

    Preparation(Cluster cluster, ReshardRequest request, Tracker tracker) {
        this.cluster = cluster;
        this.request = request;
        this.name = request.name();
        this.tracker = tracker;
    }

    /** Fails unless the collection can be given the key. */
    Mono<Plan> plan() {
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

    /** Does nothing unless the request asks for a backup. */
    Mono<?> backUp() {
        Location repository = request.backupFirst();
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
                        tracker.notice("Backup " + taken.id() + " holds " + name + " as it is before the swap."));
    }

    /** Renaming the copy shuts out whatever the last owner still has on its way. Empty if there is nothing to go on with. */
    Mono<Shadow> reopen(Job job) {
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
    Mono<Shadow> create(Lease lease, Optional<Plan> planned) {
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

    Mono<Void> requireSource(Job job) {
        return Listed.has(cluster, name, job.source())
                .zipWith(Listed.has(cluster, name, job.shadow()), Boolean::logicalOr)
                .flatMap(there -> there ? Mono.empty() : Mono.error(ShadowDefinition.sourceGone(job)));
    }

    Mono<Boolean> hasKey() {
        return hasKey(cluster, name, request.key());
    }

    static Mono<Boolean> hasKey(Cluster cluster, Namespace name, ShardKey key) {
        return Catalog.read(cluster, ReadPreference.primary(), Selection.exactly(name))
                .map(catalog -> catalog.find(name)
                        .filter(found -> KeyChange.has(found.definition(), key))
                        .isPresent());
    }
}
