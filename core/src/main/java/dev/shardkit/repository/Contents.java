package dev.shardkit.repository;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Sharding;
import dev.shardkit.routing.RoutingTable;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.routing.ZoneRange;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/**
 * The object that lists a backup's collections. Each is a record followed by one record for each of its spans and
 * segments, so that no document grows with the data.
 */
final class Contents {
    private Contents() {}

    static List<BsonDocument> encode(List<StoredCollection> collections) {
        List<BsonDocument> records = new ArrayList<>();
        for (StoredCollection collection : collections) {
            Definition definition = collection.definition();
            Sharding sharding = definition.sharding();
            records.add(doc(
                    "record", "collection",
                    "database", definition.name().database(),
                    "name", definition.name().collection(),
                    "kind", definition.kind().name(),
                    "options", definition.options(),
                    "indexes", definition.indexes(),
                    "mixedSchema", definition.mixedSchema(),
                    "shardKey", sharding == null ? null : sharding.key().pattern(),
                    "unique", sharding == null ? null : sharding.unique()));
            if (sharding != null) {
                sharding.zones().forEach(zone -> records.add(tagged("zone", zone.toTag())));
                requireNonNull(sharding.layout())
                        .spans()
                        .forEach(span -> records.add(
                                tagged("span", doc("min", sharding.key().bound(span.min()), "shard", span.shard()))));
            }
            records.add(tagged("layer", Segment.withTally(doc("kind", "BASE"), collection.tally())));
            collection.segments().forEach(segment -> records.add(tagged("segment", segment.toBson())));
        }
        return records;
    }

    static List<StoredCollection> decode(List<RawBsonDocument> records) {
        List<StoredCollection> collections = new ArrayList<>();
        int start = 0;
        for (int end = 1; end <= records.size(); end++) {
            if (end == records.size()
                    || Documents.text(records.get(end), "record").equals("collection")) {
                collections.add(collection(records.get(start), records.subList(start + 1, end)));
                start = end;
            }
        }
        return collections;
    }

    private static StoredCollection collection(RawBsonDocument head, List<RawBsonDocument> parts) {
        Sharding sharding = null;
        if (head.get("shardKey") instanceof RawBsonDocument pattern) {
            ShardKey key = ShardKey.of(pattern);
            sharding = new Sharding(
                    key,
                    Documents.flag(head, "unique"),
                    only("zone", parts).stream().map(ZoneRange::ofTag).toList(),
                    RoutingTable.ofChunks(key, only("span", parts)));
        }
        Definition definition = new Definition(
                new Namespace(Documents.text(head, "database"), Documents.text(head, "name")),
                Kind.valueOf(Documents.text(head, "kind")),
                raw(head.getDocument("options")),
                Documents.list(head, "indexes"),
                sharding,
                Documents.flag(head, "mixedSchema"));
        StoredCollection collection = new StoredCollection(
                definition, only("segment", parts).stream().map(Segment::of).toList());
        if (!only("layer", parts).stream().map(Segment::tallyOf).toList().equals(List.of(collection.tally()))) {
            throw new Damage("the segments of " + collection.name() + " do not add up to its count and digest");
        }
        return collection;
    }

    private static List<RawBsonDocument> only(String kind, List<RawBsonDocument> records) {
        return records.stream()
                .filter(part -> Documents.text(part, "record").equals(kind))
                .toList();
    }

    private static BsonDocument tagged(String kind, BsonDocument fields) {
        BsonDocument tagged = doc("record", kind);
        tagged.putAll(fields);
        return tagged;
    }
}
