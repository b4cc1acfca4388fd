package dev.shardkit.transfer;

import static java.util.Objects.requireNonNull;

import com.mongodb.ReadPreference;
import dev.shardkit.catalog.Catalog;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Route;
import dev.shardkit.cluster.Servers;
import dev.shardkit.cluster.Snapshot;
import dev.shardkit.support.JobListener;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Who is asked for what: each collection of a catalog, divided among the servers that will serve it.
 *
 * @param route DIRECT or MONGOS, as it turned out; AUTO where there are no shards
 */
record Shares(Route route, Map<Namespace, List<Share>> byCollection) {
    private static final int PARALLEL_QUERIES = 8;

    static Mono<Shares> plan(Cluster cluster, Catalog catalog, Route wanted, JobListener listener) {
        Mono<Map<Namespace, Map<String, Size>>> sizes = Flux.fromIterable(catalog.collections())
                .flatMap(collection -> sizes(cluster, catalog, collection), PARALLEL_QUERIES)
                .collectMap(Map.Entry::getKey, Map.Entry::getValue);
        return Mono.zip(DirectShards.connect(cluster, catalog, wanted, listener), sizes, (direct, sized) -> {
            Map<Namespace, List<Share>> shares = new HashMap<>();
            for (SourceCollection collection : catalog.collections()) {
                Snapshot snapshot = snapshotFor(cluster, catalog, collection);
                shares.put(
                        collection.name(),
                        divide(cluster, collection, snapshot, direct, requireNonNull(sized.get(collection.name()))));
            }
            return new Shares(!cluster.sharded() ? Route.AUTO : direct.isEmpty() ? Route.MONGOS : Route.DIRECT, shares);
        });
    }

    Stream<Share> of(List<SourceCollection> collections) {
        return collections.stream().flatMap(collection -> requireNonNull(byCollection.get(collection.name())).stream());
    }

    private static Mono<Map.Entry<Namespace, Map<String, Size>>> sizes(
            Cluster cluster, Catalog catalog, SourceCollection collection) {
        ReadPreference preference = snapshotFor(cluster, catalog, collection).preference();
        return Size.of(cluster, collection.definition(), preference).map(sizes -> Map.entry(collection.name(), sizes));
    }

    /** The read preference is for the shards. Config servers hold little, and need not have a member that fits it. */
    private static Snapshot snapshotFor(Cluster cluster, Catalog catalog, SourceCollection collection) {
        Snapshot snapshot = cluster.sharded() && collection.shards().isEmpty()
                ? catalog.snapshot().fromPrimaries()
                : catalog.snapshot();
        boolean refused = collection.definition().capped() && (cluster.majorVersion() < 8 || snapshot.time() == null);
        return refused ? snapshot.outlived() : snapshot;
    }

    private static List<Share> divide(
            Cluster cluster,
            SourceCollection collection,
            Snapshot snapshot,
            Map<String, Servers> direct,
            Map<String, Size> sizes) {
        if (collection.definition().kind() == Kind.VIEW) {
            return List.of();
        }
        if (direct.isEmpty() || collection.shards().isEmpty()) {
            Size whole = sizes.values().stream().reduce(Size.NONE, Size::plus);
            return List.of(new Share(collection, snapshot, cluster.servers(), null, cluster.sharded(), whole));
        }
        return collection.shards().stream()
                .map(shard -> new Share(
                        collection,
                        snapshot,
                        requireNonNull(direct.get(shard)),
                        shard,
                        false,
                        sizes.getOrDefault(shard, Size.NONE)))
                .toList();
    }
}
