package dev.shardkit.restore;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Reserved;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Route;
import dev.shardkit.cluster.Shard;
import dev.shardkit.history.PointInTime;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.State;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Stop;
import dev.shardkit.support.Words;
import dev.shardkit.team.Lead;
import dev.shardkit.team.Team;
import dev.shardkit.transfer.Ddl;
import dev.shardkit.transfer.DirectShards;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Puts a backup onto a deployment of any topology. Nothing there is replaced until everything is loaded and checked. */
public final class Restore {
    private static final String UNCHANGED = "No collection on the target was changed.";
    private static final String PART_SWAPPED =
            "Everything is loaded and checked, but only some may be in place: run the restore again to finish.";

    private final RestoreRequest request;
    private final JobListener listener;
    private final Stop stop;
    private final State state;
    private final Cluster cluster;
    private final Plan plan;
    private final @Nullable SharedLoad team;
    private final Leftovers leftovers;

    private Restore(
            RestoreRequest request,
            JobListener listener,
            Stop stop,
            State state,
            Cluster cluster,
            Plan plan,
            @Nullable Lead lead) {
        this.team = lead == null ? null : new SharedLoad(lead, plan.backup().id(), plan.time());
        this.request = request;
        this.listener = listener;
        this.stop = stop;
        this.state = state;
        this.cluster = cluster;
        this.plan = plan;
        this.leftovers = new Leftovers(cluster, listener);
    }

    /** After a failure, a cancellation or a crash, the same request cleans up and starts over, or finishes the swaps. */
    public static Mono<RestoreResult> run(RestoreRequest request, JobListener listener) {
        return run(request, null, listener);
    }

    /** The same, leaving most of the loading to a {@link RestoreWorker} for each of the team's parts. A dry run leaves the team alone. */
    public static Mono<RestoreResult> lead(RestoreRequest request, Team team, JobListener listener) {
        return run(request, request.dryRun() ? null : team, listener);
    }

    private static Mono<RestoreResult> run(RestoreRequest request, @Nullable Team team, JobListener listener) {
        return Stop.job(
                listener,
                stop -> Repository.using(request.repository(), from -> run(request, team, listener, stop, from)));
    }

    private static Mono<RestoreResult> run(
            RestoreRequest request, @Nullable Team team, JobListener listener, Stop stop, Repository repository) {
        return stop.guard(PointInTime.find(
                        repository,
                        request.backup(),
                        request.at(),
                        request.mapping().selection()))
                .flatMap(point -> Cluster.using(
                        request.target(),
                        cluster -> Lead.leading(repository, team, RestoreWorker.subject(cluster), listener, lead -> {
                            Mono<Plan> planned = stop.guard(Plan.make(repository, point, cluster, request.mapping()));
                            // Working out the layers can take long, so a target without room is refused before that
                            // too.
                            return planned.delayUntil(plan -> stop.guard(new Leftovers(cluster, listener).find(plan))
                                            .filter(dead -> dead.stream().noneMatch(each -> each.isFinishedBy(plan)))
                                            .doOnNext(dead -> plan.requireRoom(request.drop())))
                                    .flatMap(plan -> State.using(
                                            stop.guard(point.open(
                                                    plan.items().stream()
                                                            .map(Mapping.Mapped::source)
                                                            .toList(),
                                                    listener)),
                                            state -> new Restore(
                                                            request,
                                                            listener,
                                                            stop,
                                                            state,
                                                            cluster,
                                                            plan.on(state),
                                                            lead)
                                                    .run()));
                        })));
    }

    private Mono<RestoreResult> run() {
        return stop.guard(Mono.zip(leftovers.find(plan), builder()))
                .flatMap(ready -> run(ready.getT1(), ready.getT2()))
                .then(Mono.fromSupplier(this::result));
    }

    private Mono<Void> run(List<Leftovers.Dead> dead, Builder builder) {
        Optional<Leftovers.Dead> unfinished =
                dead.stream().filter(each -> each.isFinishedBy(plan)).findFirst();
        if (unfinished.isEmpty()) {
            plan.requireRoom(request.drop());
        }
        if (request.mapping().selection().includes().isEmpty()) {
            cluster.uriDatabase().ifPresent(plan::requireMeant);
        }
        plan.accounts().requireRoom(request.drop());
        plan.notices().forEach(listener::notice);
        if (request.dryRun()) {
            unfinished.ifPresent(
                    earlier -> listener.notice(
                            "An earlier run of this restore stopped while putting collections in place. It would be finished."));
            return Mono.empty();
        }
        Mono<Journal> staged = unfinished.isPresent()
                ? takeOver(unfinished.get())
                : leftovers.sweep(dead, plan).then(Mono.defer(() -> stage(builder)));
        return staged.flatMap(journal -> swap(builder, journal));
    }

    private Mono<Builder> builder() {
        Flux<Shard> shards = Flux.fromIterable(request.route() == Route.DIRECT ? plan.shards() : List.of());
        return DirectShards.forWriting(cluster, shards, servers -> Mono.empty())
                .map(direct -> new Builder(cluster, state, plan.shards(), direct, team));
    }

    private Mono<Journal> takeOver(Leftovers.Dead unfinished) {
        List<Namespace> placed = unfinished.placed(plan);
        listener.notice("An earlier run of this restore had loaded and checked everything. Finishing it."
                + (placed.isEmpty()
                        ? ""
                        : " These are in place already, and keep any changes made since: " + Words.some(placed) + "."));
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
                .onErrorResume(error -> fail(error, builder.settled().then(leftovers.discard(journal)), UNCHANGED))
                .flatMap(journal::staged)
                .thenReturn(journal);
    }

    private Mono<Void> swap(Builder builder, Journal journal) {
        Mono<Void> swaps = new Swaps(cluster, plan, builder, journal, request.drop()).run(listener);
        return stop.guard(journal.holding(
                        swaps.then(Mono.defer(() -> plan.accounts().write(cluster)))))
                .onErrorResume(error -> fail(error, journal.release(), PART_SWAPPED))
                .then(journal.end());
    }

    /** A clean-up that fails, as it will when the target is down, is left to the next run. */
    private static <T> Mono<T> fail(Throwable error, Mono<Void> cleanUp, String state) {
        Throwable told = Faults.explain(error) instanceof ShardkitException known
                ? new ShardkitException(known.getMessage() + "\n" + state, error)
                : error;
        return cleanUp.timeout(Duration.ofMinutes(2)).onErrorComplete().then(Mono.error(told));
    }

    private RestoreResult result() {
        List<RestoreResult.Restored> restored = plan.items().stream()
                .map(item -> new RestoreResult.Restored(
                        item.source().name(), item.target(), item.source().tally(), plan.replaces(item)))
                .toList();
        return new RestoreResult(
                plan.backup(),
                plan.time(),
                request.dryRun(),
                restored,
                plan.accounts().count(),
                plan.notices());
    }
}
