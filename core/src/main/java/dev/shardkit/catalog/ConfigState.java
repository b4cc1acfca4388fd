package dev.shardkit.catalog;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Documents;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.Snapshot;
import dev.shardkit.routing.RoutingTable;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.routing.ZoneRange;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.bson.BsonBinary;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * What the config servers say about databases and collections, as of a snapshot.
 *
 * @param primaries each database's primary shard
 * @param tracked the entries of {@code config.collections}, by stored name
 * @param beingDropped sharded collections that the config servers forgot a moment ago
 */
record ConfigState(Map<String, String> primaries, Map<Namespace, Tracked> tracked, Set<BsonValue> beingDropped) {
    private static final int RECENT_SECONDS = 45;
    private static final int PARALLEL_QUERIES = 8;

    /** @param sharding none for a collection that is tracked, as from 8.0 on, without being sharded */
    record Tracked(
            BsonBinary uuid, List<String> shards, @Nullable Sharding sharding) {}

    static Mono<ConfigState> read(Snapshot snapshot, Predicate<Namespace> wanted) {
        BsonTimestamp recently =
                new BsonTimestamp(requireNonNull(snapshot.time()).getTime() - RECENT_SECONDS, 0);
        return Mono.zip(
                        snapshot.metadata(Query.find("config", "databases", doc())),
                        snapshot.metadata(Query.find("config", "collections", doc())),
                        snapshot.metadata(
                                Query.find("config", "tags", doc()).with(doc("sort", doc("ns", 1, "min", 1)))),
                        snapshot.metadata(Query.find(
                                "config",
                                "placementHistory",
                                doc(
                                        "shards",
                                        List.of(),
                                        "uuid",
                                        doc("$exists", true),
                                        "timestamp",
                                        doc("$gt", recently)))))
                .flatMap(read -> tracked(snapshot, read.getT2(), read.getT3(), wanted)
                        .map(tracked -> new ConfigState(
                                read.getT1().stream()
                                        .collect(Collectors.toMap(
                                                db -> Documents.text(db, "_id"), db -> Documents.text(db, "primary"))),
                                tracked,
                                read.getT4().stream()
                                        .map(event -> event.getBinary("uuid"))
                                        .collect(Collectors.toSet()))));
    }

    private static Mono<Map<Namespace, Tracked>> tracked(
            Snapshot snapshot,
            List<RawBsonDocument> collections,
            List<RawBsonDocument> tags,
            Predicate<Namespace> wanted) {
        Map<String, List<ZoneRange>> zones = tags.stream()
                .collect(Collectors.groupingBy(
                        tag -> Documents.text(tag, "ns"), Collectors.mapping(ZoneRange::ofTag, Collectors.toList())));
        return Flux.fromIterable(collections)
                .filter(entry -> wanted.test(nameOf(entry)))
                .flatMap(
                        entry -> snapshot.metadata(RoutingTable.chunksOf(entry.getBinary("uuid")))
                                .map(chunks -> {
                                    RoutingTable layout =
                                            RoutingTable.ofChunks(ShardKey.of(raw(entry.getDocument("key"))), chunks);
                                    Sharding sharding = Documents.flag(entry, "unsplittable")
                                            ? null
                                            : new Sharding(
                                                    layout.key(),
                                                    Documents.flag(entry, "unique"),
                                                    zones.getOrDefault(Documents.text(entry, "_id"), List.of()),
                                                    layout);
                                    return Map.entry(
                                            nameOf(entry),
                                            new Tracked(entry.getBinary("uuid"), layout.shards(), sharding));
                                }),
                        PARALLEL_QUERIES)
                .collectMap(Map.Entry::getKey, Map.Entry::getValue);
    }

    private static Namespace nameOf(RawBsonDocument entry) {
        return Namespace.parse(Documents.text(entry, "_id"));
    }
}
