package dev.shardkit.reshard.plan;

import static dev.shardkit.bson.Documents.raw;

import dev.shardkit.bson.RawBuilder;
import dev.shardkit.bson.Types;
import dev.shardkit.bson.Value;
import dev.shardkit.cluster.Shard;
import dev.shardkit.routing.Key;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.routing.ZoneRange;
import dev.shardkit.support.Words;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.BSONException;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonArrayCodec;
import org.bson.codecs.DecoderContext;
import org.bson.json.JsonParseException;
import org.bson.json.JsonReader;

/** Zone ranges for a new key, as the operator gives them. */
public final class Zones {
    private static final String FORM =
            "write them as [{zone: \"eu\", min: {region: \"A\"}, max: {region: MaxKey}}], or none";

    private Zones() {}

    /** Reads the list that {@code reshardCollection} takes, in the shell's spelling; or {@code none}. */
    public static List<ZoneRange> parse(String text) {
        if (text.strip().equalsIgnoreCase("none")) {
            return List.of();
        }
        return list(text).orElseThrow(() -> invalid(text, FORM)).stream()
                .map(entry -> range(text, entry))
                .toList();
    }

    /** None unless the text is one array, with nothing after it. */
    private static Optional<BsonArray> list(String text) {
        try (JsonReader reader = new JsonReader(text)) {
            BsonArray list =
                    new BsonArrayCodec().decode(reader, DecoderContext.builder().build());
            return Optional.of(list).filter(whole -> reader.readBsonType() == BsonType.END_OF_DOCUMENT);
        } catch (JsonParseException | BSONException | IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    private static ZoneRange range(String text, BsonValue entry) {
        if (entry instanceof BsonDocument range
                && range.size() == 3
                && range.get("zone") instanceof BsonString zone
                && range.get("min") instanceof BsonDocument min
                && range.get("max") instanceof BsonDocument max) {
            return new ZoneRange(zone.getValue(), raw(min), raw(max));
        }
        throw invalid(text, "each has a zone, a min and a max, and nothing else; " + FORM);
    }

    private static IllegalArgumentException invalid(String text, String why) {
        return new IllegalArgumentException("'" + text + "' is not a list of zone ranges: " + why + ".");
    }

    /** Each reason why the server would refuse these ranges for this key. */
    static List<String> problems(List<ZoneRange> zones, ShardKey key, List<Shard> shards) {
        List<String> problems = new ArrayList<>();
        Set<String> known =
                shards.stream().flatMap(shard -> shard.zones().stream()).collect(Collectors.toCollection(TreeSet::new));
        zones.stream()
                .map(ZoneRange::zone)
                .distinct()
                .filter(zone -> !known.contains(zone))
                .forEach(zone -> problems.add(
                        "No shard is in the zone " + zone + (known.isEmpty() ? "" : ", only in " + Words.some(known))
                                + ". Add one with sh.addShardToZone(SHARD, ZONE)."));
        List<ZoneRange> sound = new ArrayList<>();
        for (ZoneRange zone : zones) {
            flaw(zone, key)
                    .ifPresentOrElse(
                            flaw -> problems.add("The zone range " + zone + " " + flaw + ". Correct --zones."),
                            () -> sound.add(zone));
        }
        List<ZoneRange> ordered = complete(sound, key);
        for (int i = 1; i < ordered.size(); i++) {
            if (Key.ofBound(ordered.get(i).min())
                            .compareTo(Key.ofBound(ordered.get(i - 1).max()))
                    < 0) {
                problems.add("The zone ranges " + ordered.get(i - 1) + " and " + ordered.get(i)
                        + " overlap. Correct --zones.");
            }
        }
        return problems;
    }

    /** In order, and with MinKey for the fields that a bound leaves out, as the server completes them. */
    static List<ZoneRange> complete(List<ZoneRange> zones, ShardKey key) {
        return zones.stream()
                .map(zone -> new ZoneRange(zone.zone(), complete(zone.min(), key), complete(zone.max(), key)))
                .sorted(Comparator.comparing(zone -> Key.ofBound(zone.min())))
                .toList();
    }

    private static RawBsonDocument complete(RawBsonDocument bound, ShardKey key) {
        RawBuilder whole = new RawBuilder().putAll(bound);
        key.paths().stream().skip(bound.size()).forEach(path -> whole.put(path, Value.MIN_KEY));
        return whole.build();
    }

    private static Optional<String> flaw(ZoneRange zone, ShardKey key) {
        for (RawBsonDocument bound : List.of(zone.min(), zone.max())) {
            List<Value.Field> fields = Value.of(bound).fields();
            List<String> names = fields.stream().map(Value.Field::name).toList();
            if (names.isEmpty() || Collections.indexOfSubList(key.paths(), names) != 0) {
                return Optional.of("does not name the key's fields, in order and from the first");
            }
            if (!Key.ofBound(bound).makesPlainBound()) {
                return Optional.of("has a value that cannot bound a chunk, such as an array or a regular expression");
            }
            if (IntStream.range(0, fields.size())
                    .anyMatch(i -> key.fields().get(i).hashed()
                            && !isHashBound(fields.get(i).value()))) {
                return Optional.of("bounds a hashed field by something other than a NumberLong, MinKey or MaxKey");
            }
        }
        return Key.ofBound(complete(zone.min(), key)).compareTo(Key.ofBound(complete(zone.max(), key))) < 0
                ? Optional.empty()
                : Optional.of("is empty, since its min is not below its max");
    }

    private static boolean isHashBound(Value value) {
        return value.type() == Types.INT64 || value.type() == Types.MIN_KEY || value.type() == Types.MAX_KEY;
    }
}
