package dev.shardkit.history;

import static dev.shardkit.bson.Documents.raw;
import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Documents;
import dev.shardkit.bson.RawBuilder;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.BucketKeys;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.KeyChange;
import dev.shardkit.catalog.Sharding;
import dev.shardkit.routing.Key;
import dev.shardkit.routing.RoutingTable;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.routing.ZoneRange;
import dev.shardkit.support.ShardkitException;
import java.util.List;
import java.util.Set;
import org.bson.RawBsonDocument;

/** What the server's commands for shard keys do to a definition, given the descriptions in their events. */
final class Rekeying {
    /** No event tells where chunks are. A restore plans its own. */
    private static final String SOME_SHARD = "unknown";

    private Rekeying() {}

    static Definition shard(Definition definition, RawBsonDocument description) {
        ShardKey key = keyOf(description);
        Sharding old = definition.sharding();
        if (Documents.flag(description, "unsplittable")
                || (old != null && old.key().equals(key))) {
            return definition;
        }
        return definition.withSharding(sharding(description));
    }

    /** Chunks and zones keep their bounds, with the new fields at their least. */
    static Definition refine(Definition definition, RawBsonDocument description) {
        ShardKey key = keyOf(description);
        Sharding old = definition.sharding();
        if (old == null) {
            throw new Inexact("its shard key was refined, and it is not known to have had one");
        }
        List<ZoneRange> zones = old.zones().stream()
                .map(zone -> new ZoneRange(zone.zone(), extend(zone.min(), key), extend(zone.max(), key)))
                .toList();
        List<RoutingTable.Span> spans = requireNonNull(old.layout()).spans().stream()
                .map(span -> new RoutingTable.Span(Key.ofBound(extend(old.key().bound(span.min()), key)), span.shard()))
                .toList();
        return definition.withSharding(new Sharding(key, old.unique(), zones, new RoutingTable(key, spans)));
    }

    /**
     * From 8.0 on, {@code moveCollection} and {@code unshardCollection} give this event too: with one chunk, on the key
     * <code>{_id: 1}</code>.
     */
    static Definition reshard(Definition definition, RawBsonDocument description, boolean mayUnshard) {
        Sharding sharding = sharding(description);
        boolean oneChunkOfIds =
                sharding.key().equals(ShardKey.parse("_id")) && Documents.number(description, "numInitialChunks") == 1;
        if (oneChunkOfIds && (mayUnshard || definition.sharding() == null)) {
            return definition.withSharding(null);
        }
        Definition sharded = definition.withSharding(sharding);
        if (sharded.shardKeyIndex().isPresent()) {
            return sharded;
        }
        try {
            return KeyChange.apply(
                            definition.withSharding(null),
                            BucketKeys.asUsersWriteIt(definition, sharding.key()),
                            Set.of())
                    .withSharding(sharding);
        } catch (ShardkitException refusal) {
            throw new Inexact("it was resharded to " + sharding.key() + ", which its known indexes do not allow");
        }
    }

    private static Sharding sharding(RawBsonDocument description) {
        ShardKey key = keyOf(description);
        List<ZoneRange> zones = Documents.list(description, "zones").stream()
                .map(zone -> new ZoneRange(
                        Documents.text(zone, "zone"), raw(zone.getDocument("min")), raw(zone.getDocument("max"))))
                .toList();
        return new Sharding(
                key,
                Documents.flag(description, "unique"),
                zones,
                new RoutingTable(key, List.of(new RoutingTable.Span(key.min(), SOME_SHARD))));
    }

    private static ShardKey keyOf(RawBsonDocument description) {
        return ShardKey.of(raw(description.getDocument("shardKey")));
    }

    /** The end of the whole key space stays its end. */
    private static RawBsonDocument extend(RawBsonDocument bound, ShardKey key) {
        List<Value.Field> fields = Value.of(bound).fields();
        Value filler =
                fields.stream().allMatch(field -> field.value().equals(Value.MAX_KEY)) ? Value.MAX_KEY : Value.MIN_KEY;
        RawBuilder extended = new RawBuilder().putAll(bound);
        key.paths().stream().skip(fields.size()).forEach(path -> extended.put(path, filler));
        return extended.build();
    }
}
