package dev.shardkit.restore;

import com.mongodb.ReadPreference;
import dev.shardkit.catalog.Reserved;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Route;
import dev.shardkit.repository.Repository;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Stop;
import dev.shardkit.transfer.Ddl;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Puts a backup onto a deployment of any topology. Nothing there is replaced until everything is loaded and checked. */
public final class Restore {
    private final RestoreRequest request;
    private final JobListener listener;
    private final Stop stop;
    private final Repository repository;
    private final Cluster cluster;
    private final Plan plan;
    private final Leftovers leftovers;

    private Restore(
            RestoreRequest request,
            JobListener listener,
            Stop stop,
            Repository repository,
            Cluster cluster,
            Plan plan) {
        this.request = request;
        this.listener = listener;
        this.stop = stop;
        this.repository = repository;
        this.cluster = cluster;
        this.plan = plan;
        this.leftovers = new Leftovers(cluster, listener);
    }

    /** After a failure, a cancellation or a crash, the same request cleans up and starts over, or finishes the swaps. */
    public static Mono<RestoreResult> run(RestoreRequest request, JobListener listener) {
        return Stop.job(
                listener,
                stop -> Repository.using(
                        request.repository(),
                        repository -> repository
                                .open(request.backup())
                                .flatMap(backup -> Cluster.using(
                                        request.target(),
                                        cluster -> stop.guard(Plan.make(repository, backup, cluster, request.mapping()))
                                                .flatMap(plan -> new Restore(
                                                                request, listener, stop, repository, cluster, plan)
                                                        .run())))));
    }

    private Mono<RestoreResult> run() {
        return stop.guard(Mono.zip(leftovers.find(plan), builder()))
                .flatMap(ready -> {
                    Optional<Leftovers.Dead> unfinished = ready.getT1().stream()
                            .filter(dead -> dead.isFinishedBy(plan))
                            .findFirst();
                    if (unfinished.isEmpty()) {
                        plan.requireRoom(request.drop());
                    }
                    plan.accounts().requireRoom(request.drop());
                    plan.notices().forEach(listener::notice);
                    if (request.dryRun()) {
                        return Mono.empty();
                    }
                    Builder builder = ready.getT2();
                    return unfinished
                            .map(this::takeOver)
                            .orElseGet(
                                    () -> leftovers.sweep(ready.getT1(), plan).then(Mono.defer(() -> stage(builder))))
                            .flatMap(journal -> swap(builder, journal));
                })
                .then(Mono.fromSupplier(this::result));
    }

    private Mono<Builder> builder() {
        return Flux.fromIterable(request.route() == Route.DIRECT ? plan.shards() : List.of())
                .flatMap(shard -> cluster.direct(shard, ReadPreference.primary())
                        .retryWhen(Faults.retry(3, Faults::passing))
                        .onErrorMap(error ->
                                new ShardkitException("With --route direct, " + shard.whyNotDirect(error), error))
                        .map(servers -> Map.entry(shard.name(), servers)))
                .collectMap(Map.Entry::getKey, Map.Entry::getValue)
                .map(direct -> new Builder(cluster, repository, plan.shards(), direct));
    }

    private Mono<Journal> takeOver(Leftovers.Dead unfinished) {
        listener.notice("An earlier run of this restore had loaded and checked everything. Finishing it.");
        return unfinished
                .claim()
                .switchIfEmpty(Mono.error(() ->
                        new ShardkitException("Another run has just taken this restore over. Let that one finish.")));
    }

    private Mono<Journal> stage(Builder builder) {
        Journal journal = new Journal(cluster, Reserved.newJobId());
        Staging staging = new Staging(plan, builder, new Ddl(cluster), journal.id());
        listener.phase("Loading and indexing", staging.bytes());
        return journal.begin(plan)
                .then(stop.guard(leftovers.requireAlone(journal, plan)))
                .then(stop.guard(journal.holding(staging.run(listener))))
                .onErrorResume(error -> tidy(builder.settled().then(leftovers.discard(journal)))
                        .then(Mono.error(annotate(error, "No collection on the target was changed."))))
                .flatMap(journal::staged)
                .thenReturn(journal);
    }

    private Mono<Void> swap(Builder builder, Journal journal) {
        Mono<Void> swaps = new Swaps(cluster, plan, builder, journal, request.drop()).run(listener);
        return stop.guard(journal.holding(
                        swaps.then(Mono.defer(() -> plan.accounts().write(cluster)))))
                .onErrorResume(
                        error -> tidy(journal.release())
                                .then(
                                        Mono.error(
                                                annotate(
                                                        error,
                                                        "Everything is loaded and checked, but only some may be in place: run the restore again to finish."))))
                .then(journal.end());
    }

    /** A clean-up that fails, as it will when the target is down, is left to the next run. */
    private static Mono<Void> tidy(Mono<Void> cleanUp) {
        return cleanUp.timeout(Duration.ofMinutes(2)).onErrorComplete();
    }

    private static Throwable annotate(Throwable error, String state) {
        return Faults.explain(error) instanceof ShardkitException known
                ? new ShardkitException(known.getMessage() + "\n" + state, error)
                : error;
    }

    private RestoreResult result() {
        List<RestoreResult.Restored> restored = plan.items().stream()
                .map(item -> new RestoreResult.Restored(
                        item.source().name(), item.target(), item.source().tally(), plan.replaces(item)))
                .toList();
        return new RestoreResult(
                plan.backup(), request.dryRun(), restored, plan.accounts().count(), plan.notices());
    }
}
