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
import java.util.Objects;
import java.util.TreeSet;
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

    /** Stops or allows migrations of this one collection. */
    public Mono<Void> allowMigrations(Namespace stored, boolean allowed) {
        return cluster.servers()
                .write("admin", doc("setAllowMigrations", stored.toString(), "allowMigrations", allowed))
                .then();
    }

    /** A move must lie within one chunk, so the key space is cut at the present bounds as well as the planned ones. */
    private static List<BsonDocument> moves(Namespace stored, List<RawBsonDocument> chunks, RoutingTable plan) {
        ShardKey key = plan.key();
        RoutingTable now = RoutingTable.ofChunks(key, chunks);
        TreeSet<Key> cuts = new TreeSet<>();
        chunks.forEach(chunk -> cuts.add(Key.ofBound(raw(chunk.getDocument("min")))));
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
