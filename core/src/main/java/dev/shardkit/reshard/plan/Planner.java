package dev.shardkit.reshard.plan;

import static java.util.Objects.requireNonNull;

import com.mongodb.ReadPreference;
import dev.shardkit.catalog.Catalog;
import dev.shardkit.catalog.Multikey;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.SearchIndexes;
import dev.shardkit.catalog.Selection;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Connection;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Stop;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.bson.BsonTimestamp;
import reactor.core.publisher.Mono;

/** Works out what resharding a collection would do. It only reads, and reads a sample at most. */
public final class Planner {
    private static final Predicate<Throwable> UNAUTHORIZED = ServerError.is(ServerError.UNAUTHORIZED);

    private final Cluster cluster;
    private final PlanRequest request;
    private final List<String> missingPrivileges;

    private Planner(Cluster cluster, PlanRequest request, List<String> missingPrivileges) {
        this.cluster = cluster;
        this.request = request;
        this.missingPrivileges = missingPrivileges;
    }

    public static Mono<Plan> run(Connection connection, PlanRequest request, JobListener listener) {
        return Stop.job(
                listener,
                stop -> Cluster.using(connection, cluster -> {
                    listener.phase("Planning", 0);
                    return stop.guard(plan(cluster, request));
                }));
    }

    /** Fails if there is no such collection, or no key could be given to its kind. Other obstacles are in the plan. */
    public static Mono<Plan> plan(Cluster cluster, PlanRequest request) {
        return Mono.fromRunnable(() -> Eligibility.check(cluster, request.name()))
                .then(Privileges.problems(cluster, request.name()))
                .flatMap(missing -> new Planner(cluster, request, missing)
                        .plan()
                        .onErrorMap(
                                UNAUTHORIZED.and(error -> !missing.isEmpty()),
                                error -> new ShardkitException(missing.get(0), error)));
    }

    private Mono<Plan> plan() {
        Namespace name = request.name();
        return Catalog.read(cluster, ReadPreference.primary(), Selection.exactly(name))
                .flatMap(catalog -> {
                    SourceCollection source = Eligibility.find(cluster, catalog, name);
                    BsonTimestamp now = requireNonNull(catalog.snapshot().time());
                    return Present.read(cluster, source)
                            .flatMap(present -> Mono.zip(
                                            candidates(source, present),
                                            ifAllowed(ChangeStream.touching(cluster, name), List.of()),
                                            ifAllowed(OplogWindow.probe(cluster, now), OplogWindow.AN_HOUR),
                                            ifAllowed(SearchIndexes.among(cluster, List.of(name)), List.of()))
                                    .map(read -> new Plan(
                                            source,
                                            present,
                                            read.getT1(),
                                            read.getT2(),
                                            problems(
                                                    present,
                                                    read.getT3(),
                                                    !read.getT4().isEmpty()),
                                            warnings(source, catalog, read.getT2(), read.getT3()))));
                });
    }

    private Mono<List<Candidate>> candidates(SourceCollection source, Present present) {
        if (request.keys().isEmpty()) {
            return Mono.just(List.of());
        }
        return Mono.zip(
                        new Sampler(cluster, source.definition(), present, request.keys()).draw(),
                        Multikey.read(cluster, source.name()),
                        ifAllowed(Disk.read(cluster, present.destinations()), Disk.UNKNOWN))
                .map(read -> new Judge(
                        request,
                        source.definition(),
                        present,
                        read.getT1(),
                        read.getT2(),
                        read.getT3(),
                        cluster.majorVersion()))
                .map(judge -> request.keys().stream().map(judge::judge).toList());
    }

    /** A user who is already told that they cannot reshard still gets as much of the plan as they may read. */
    private <T> Mono<T> ifAllowed(Mono<T> check, T otherwise) {
        return missingPrivileges.isEmpty() ? check : check.onErrorReturn(UNAUTHORIZED, otherwise);
    }

    private List<String> problems(Present present, OplogWindow oplog, boolean searchIndexes) {
        List<String> problems = new ArrayList<>(missingPrivileges);
        if (present.resharding()) {
            problems.add(
                    "The server's own reshardCollection is running on it. Wait for that to end, or run abortReshardCollection.");
        }
        if (searchIndexes) {
            problems.add(
                    "It has search indexes, which the swap would lose. Keep their definitions ($listSearchIndexes), drop them, and make them again afterwards.");
        }
        problems.addAll(oplog.problems());
        return List.copyOf(problems);
    }

    private static List<String> warnings(
            SourceCollection source, Catalog catalog, List<ChangeStream> streams, OplogWindow oplog) {
        List<String> warnings = new ArrayList<>(catalog.notices());
        warnings.addAll(ChangeStream.warnings(streams));
        warnings.addAll(oplog.warnings());
        if (source.shards().size() > 1) {
            warnings.add(
                    "A write that mongos sends to every shard can match nothing in the instant of the swap: a multi-document one, or on MongoDB 7.0 any whose filter lacks the present shard key. See docs/cut-over.md.");
        }
        if (source.definition().expires()) {
            warnings.add(
                    "Documents expire (TTL), which means deletes, so expect --fence auto to stop the job before the cut-over. --fence validator accepts them.");
        }
        return List.copyOf(warnings);
    }
}
