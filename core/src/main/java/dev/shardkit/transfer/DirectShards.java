package dev.shardkit.transfer;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.ReadPreference;
import dev.shardkit.catalog.Catalog;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.Route;
import dev.shardkit.cluster.Servers;
import dev.shardkit.cluster.Shard;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.time.Duration;
import java.util.Map;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Decides whether the shards of a cluster can be used themselves, and connects to them if so. */
public final class DirectShards {
    private static final Duration PROBE_LIMIT = Duration.ofSeconds(8);

    private DirectShards() {}

    /** Starts to connect while other work is done. Whatever goes wrong here comes up again in {@link #connect}. */
    static <T> Mono<T> warmingUp(Cluster cluster, Route route, ReadPreference preference, Mono<T> work) {
        if (route == Route.MONGOS) {
            return work;
        }
        Mono<T> connecting = cluster.shards()
                .flatMapIterable(Function.identity())
                .flatMap(shard -> cluster.direct(shard, preference).onErrorComplete())
                .onErrorComplete()
                .then(Mono.never());
        return Mono.firstWithSignal(work, connecting);
    }

    /** Every shard that holds a selected collection, by name; or none, to go through mongos. */
    static Mono<Map<String, Servers>> connect(Cluster cluster, Catalog catalog, Route route, JobListener listener) {
        if (!cluster.sharded() || route == Route.MONGOS) {
            return Mono.just(Map.of());
        }
        return cluster.shards()
                .flatMapIterable(Function.identity())
                .flatMap(shard -> {
                    Mono<Servers> probe = probe(cluster, catalog, shard);
                    return (route == Route.AUTO
                                    ? probe.retryWhen(Faults.retry(2, Faults::passing))
                                            .timeout(PROBE_LIMIT)
                                    : probe.retryWhen(Faults.retry(3, Faults::passing)))
                            .map(servers -> Map.entry(shard.name(), servers))
                            .onErrorMap(error -> new ShardkitException(shard.whyNotDirect(error), error));
                })
                .collectMap(Map.Entry::getKey, Map.Entry::getValue)
                .onErrorResume(ShardkitException.class, error -> {
                    if (route == Route.DIRECT) {
                        return Mono.error(new ShardkitException("With --route direct, " + error.getMessage(), error));
                    }
                    listener.notice("Reading through mongos, which is slower, because " + error.getMessage());
                    return Mono.just(Map.of());
                });
    }

    /** The primaries of these shards, by name, once each has passed the probe. Fails, naming the shard, if one does not. */
    public static Mono<Map<String, Servers>> forWriting(
            Cluster cluster, Flux<Shard> shards, Function<Servers, Mono<Void>> probe) {
        return shards.flatMap(shard -> cluster.direct(shard, ReadPreference.primary())
                        .delayUntil(probe)
                        .retryWhen(Faults.retry(3, Faults::passing))
                        .onErrorMap(error ->
                                new ShardkitException("With --route direct, " + shard.whyNotDirect(error), error))
                        .map(servers -> Map.entry(shard.name(), servers)))
                .collectMap(Map.Entry::getKey, Map.Entry::getValue);
    }

    /** Logs in and reads a document, since from 8.0 on a user can be let in and still be refused the data. */
    private static Mono<Servers> probe(Cluster cluster, Catalog catalog, Shard shard) {
        ReadPreference preference = catalog.snapshot().preference();
        return Mono.justOrEmpty(catalog.collections().stream()
                        .filter(collection ->
                                collection.uuid() != null && collection.shards().contains(shard.name()))
                        .map(collection -> collection.definition().stored())
                        .findFirst())
                .flatMap(stored -> cluster.direct(shard, preference)
                        .delayUntil(servers -> servers.pick(preference)
                                .flatMapMany(node ->
                                        node.documents(Query.find(stored.database(), stored.collection(), doc())
                                                .with(doc("limit", 1, "projection", doc("_id", 1)))))));
    }
}
