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
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/**
 * The object that lists a backup's collections. Each is a record followed by one record for each of its spans,
 * layers and segments, so that no document grows with the data.
 */
public final class Contents {
    private Contents() {}

    public static List<BsonDocument> encode(List<StoredCollection> collections) {
        List<BsonDocument> records = new ArrayList<>();
        for (StoredCollection collection : collections) {
            Definition definition = collection.definition();
            Sharding sharding = definition.sharding();
            records.add(doc(
                    "record",
                    "collection",
                    "database",
                    definition.name().database(),
                    "name",
                    definition.name().collection(),
                    "kind",
                    definition.kind().name(),
                    "uuid",
                    collection.uuid(),
                    "estimate",
                    collection.layered() ? Segment.withTally(doc(), collection.tally()) : null,
                    "options",
                    definition.options(),
                    "indexes",
                    definition.indexes(),
                    "mixedSchema",
                    definition.mixedSchema(),
                    "shardKey",
                    sharding == null ? null : sharding.key().pattern(),
                    "unique",
                    sharding == null ? null : sharding.unique()));
            if (sharding != null) {
                sharding.zones().forEach(zone -> records.add(tagged("zone", zone.toTag())));
                requireNonNull(sharding.layout())
                        .spans()
                        .forEach(span -> records.add(
                                tagged("span", doc("min", sharding.key().bound(span.min()), "shard", span.shard()))));
            }
            for (Layer layer : collection.layers()) {
                records.add(tagged(
                        "layer", Segment.withTally(doc("kind", layer.kind().name()), layer.tally())));
                layer.keys().forEach(segment -> records.add(tagged("keys", segment.toBson())));
                layer.segments().forEach(segment -> records.add(tagged("segment", segment.toBson())));
            }
        }
        return records;
    }

    public static List<StoredCollection> decode(List<RawBsonDocument> records) {
        return groups("collection", records, Contents::collection);
    }

    /** Each record of this kind, together with those that follow it up to the next. */
    public static <T> List<T> groups(
            String kind, List<RawBsonDocument> records, BiFunction<RawBsonDocument, List<RawBsonDocument>, T> parse) {
        int[] starts = IntStream.rangeClosed(0, records.size())
                .filter(at -> at == records.size()
                        || Documents.text(records.get(at), "record").equals(kind))
                .toArray();
        return IntStream.range(1, starts.length)
                .mapToObj(next ->
                        parse.apply(records.get(starts[next - 1]), records.subList(starts[next - 1] + 1, starts[next])))
                .toList();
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
        List<Layer> layers = groups("layer", parts, (layer, files) -> layer(definition.name(), layer, files));
        if (layers.isEmpty()) {
            throw new Damage(definition.name() + " has no layer");
        }
        return new StoredCollection(
                definition,
                head.get("uuid") instanceof BsonBinary uuid ? uuid : null,
                layers,
                layers.size() == 1 ? layers.get(0).tally() : Segment.tallyOf(head.getDocument("estimate")));
    }

    private static Layer layer(Namespace name, RawBsonDocument head, List<RawBsonDocument> files) {
        Layer layer = new Layer(
                Layer.Kind.valueOf(Documents.text(head, "kind")),
                only("keys", files).stream().map(Segment::of).toList(),
                only("segment", files).stream().map(Segment::of).toList());
        if (!Segment.tallyOf(head).equals(layer.tally())) {
            throw new Damage("the segments of " + name + " do not add up to its count and digest");
        }
        return layer;
    }

    public static List<RawBsonDocument> only(String kind, List<RawBsonDocument> records) {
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
