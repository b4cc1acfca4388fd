package dev.shardkit.reshard.plan;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import com.mongodb.ReadPreference;
import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.Shard;
import dev.shardkit.transfer.Size;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;
import reactor.core.publisher.Mono;

/**
 * Where a collection's data is now.
 *
 * @param shards every shard of the cluster, whether or not it holds any
 * @param chunkBytes the size over which a new collection's chunk cannot move unless it can be split
 * @param resharding whether the server's own resharding is at work on it
 */
public record Present(List<Holding> shards, Balancer balancer, long chunkBytes, boolean resharding) {
    private static final long DEFAULT_CHUNK_MB = 128;

    /** One shard's part, without orphans. */
    public record Holding(Shard shard, Size size, long chunks, long jumboChunks) {}

    /** Whether the balancer moves this collection's chunks. */
    public enum Balancer {
        ON("on"),
        WINDOWED("on, within its daily window"),
        OFF("off"),
        OFF_FOR_COLLECTION("off for this collection");

        private final String label;

        Balancer(String label) {
            this.label = label;
        }

        public String label() {
            return label;
        }
    }

    public Size total() {
        return shards.stream().map(Holding::size).reduce(Size.NONE, Size::plus);
    }

    /** The shards that may be given chunks. */
    List<Shard> destinations() {
        return shards.stream()
                .map(Holding::shard)
                .filter(shard -> !shard.draining())
                .toList();
    }

    static Mono<Present> read(Cluster cluster, SourceCollection source) {
        Query chunks = Query.aggregate(
                "config",
                "chunks",
                doc("$match", doc("uuid", requireNonNull(source.uuid()))),
                doc(
                        "$group",
                        doc(
                                "_id", "$shard",
                                "chunks", doc("$sum", 1),
                                "jumbo", doc("$sum", doc("$cond", List.of("$jumbo", 1, 0))))));
        return Mono.zip(
                        cluster.shards(),
                        Size.read(cluster, source.name(), ReadPreference.primary()),
                        source.definition().sharding() == null
                                ? Mono.just(Map.<String, BsonDocument>of())
                                : byId(cluster, chunks),
                        byId(
                                cluster,
                                Query.find(
                                        "config",
                                        "settings",
                                        doc("_id", doc("$in", List.of("balancer", "chunksize"))))),
                        byId(
                                cluster,
                                Query.find(
                                        "config",
                                        "collections",
                                        doc("_id", source.name().toString()))))
                .map(read -> {
                    BsonDocument entry = read.getT5().getOrDefault(source.name().toString(), doc());
                    long chunkMb = Documents.number(read.getT4().getOrDefault("chunksize", doc()), "value");
                    return new Present(
                            read.getT1().stream()
                                    .map(shard -> holding(shard, read.getT2(), read.getT3()))
                                    .toList(),
                            balancer(read.getT4().getOrDefault("balancer", doc()), entry),
                            (chunkMb > 0 ? chunkMb : DEFAULT_CHUNK_MB) << 20,
                            entry.containsKey("reshardingFields"));
                });
    }

    private static Holding holding(Shard shard, Map<String, Size> sizes, Map<String, BsonDocument> chunks) {
        BsonDocument counts = chunks.getOrDefault(shard.name(), doc());
        return new Holding(
                shard,
                sizes.getOrDefault(shard.name(), Size.NONE).owned(),
                Documents.number(counts, "chunks"),
                Documents.number(counts, "jumbo"));
    }

    private static Balancer balancer(BsonDocument settings, BsonDocument collection) {
        if (Documents.flag(collection, "noBalance") || BsonBoolean.FALSE.equals(collection.get("permitMigrations"))) {
            return Balancer.OFF_FOR_COLLECTION;
        }
        if (Documents.flag(settings, "stopped") || new BsonString("off").equals(settings.get("mode"))) {
            return Balancer.OFF;
        }
        return settings.containsKey("activeWindow") ? Balancer.WINDOWED : Balancer.ON;
    }

    private static Mono<Map<String, BsonDocument>> byId(Cluster cluster, Query query) {
        return cluster.servers()
                .query(query)
                .map(found -> found.stream()
                        .collect(Collectors.toMap(entry -> Documents.text(entry, "_id"), entry -> entry)));
    }
}
