package dev.shardkit.transfer;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.routing.Key;
import dev.shardkit.routing.RoutingTable;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.support.Permits;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Mono;

/** Puts the chunks of empty collections where a plan wants them. */
public final class Chunks {
    private final Cluster cluster;

    /** A shard takes part in one migration at a time, so ours wait for each other here rather than collide there. */
    private final Permits oneAtATime = new Permits(1);

    public Chunks(Cluster cluster) {
        this.cluster = cluster;
    }

    /** Where the chunks are now. */
    public Mono<RoutingTable> read(BsonBinary collection, ShardKey key) {
        return cluster.servers()
                .query(RoutingTable.chunksOf(collection))
                .map(chunks -> RoutingTable.ofChunks(key, chunks));
    }

    public Mono<Void> arrange(Namespace stored, BsonBinary collection, RoutingTable plan) {
        // The balancer may be busy with other collections for a long while.
        return oneAtATime.with(cluster.servers()
                .query(RoutingTable.chunksOf(collection))
                .flatMapIterable(chunks -> moves(stored, chunks, plan))
                .concatMap(move -> cluster.servers().run("admin", move))
                .then()
                .retryWhen(Faults.retry(120, Faults::passing)));
    }

    /** Splits and merges, moving nothing, until chunks start at exactly these keys. They include the start of every span. */
    public Mono<Void> cut(Namespace stored, BsonBinary collection, ShardKey key, NavigableSet<Key> starts) {
        return cluster.servers()
                .query(RoutingTable.chunksOf(collection))
                .flatMapIterable(chunks -> cuts(stored, key, starts(chunks), starts))
                .concatMap(command -> cluster.servers().run("admin", command))
                .then()
                .retryWhen(Faults.retry());
    }

    /** Stops or allows migrations of this one collection. */
    public Mono<Void> allowMigrations(Namespace stored, boolean allowed) {
        return cluster.servers()
                .write("admin", doc("setAllowMigrations", stored.toString(), "allowMigrations", allowed))
                .then();
    }

    private static NavigableSet<Key> starts(List<RawBsonDocument> chunks) {
        return chunks.stream()
                .map(chunk -> Key.ofBound(raw(chunk.getDocument("min"))))
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private static List<BsonDocument> cuts(
            Namespace stored, ShardKey key, NavigableSet<Key> now, NavigableSet<Key> wanted) {
        Stream<BsonDocument> splits = wanted.stream()
                .filter(start -> !now.contains(start))
                .map(start -> doc("split", stored.toString(), "middle", key.bound(start)));
        Stream<BsonDocument> merges = wanted.stream()
                .map(start -> List.of(start, Objects.requireNonNullElse(wanted.higher(start), key.max())))
                .filter(ends ->
                        !now.subSet(ends.get(0), false, ends.get(1), false).isEmpty())
                .map(ends -> doc(
                        "mergeChunks",
                        stored.toString(),
                        "bounds",
                        ends.stream().map(key::bound).toList()));
        return Stream.concat(splits, merges).toList();
    }

    /** A move must lie within one chunk, so the key space is cut at the present bounds as well as the planned ones. */
    private static List<BsonDocument> moves(Namespace stored, List<RawBsonDocument> chunks, RoutingTable plan) {
        ShardKey key = plan.key();
        RoutingTable now = RoutingTable.ofChunks(key, chunks);
        NavigableSet<Key> cuts = starts(chunks);
        plan.spans().forEach(span -> cuts.add(span.min()));
        return cuts.stream()
                .filter(min -> !now.owner(min).equals(plan.owner(min)))
                .map(min -> doc(
                        "moveRange", stored.toString(),
                        "min", key.bound(min),
                        "max", key.bound(Objects.requireNonNullElse(cuts.higher(min), key.max())),
                        "toShard", plan.owner(min),
                        "waitForDelete", true))
                .toList();
    }
}
