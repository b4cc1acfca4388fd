package dev.shardkit.history;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Documents;
import dev.shardkit.bson.RawBuilder;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Definition;
import java.util.Map;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/** What {@code collMod} does to a definition, given the description in its event. */
final class Modification {
    private static final String TTL = "expireAfterSeconds";
    private static final String SPAN = "bucketMaxSpanSeconds";
    private static final String ROUNDING = "bucketRoundingSeconds";
    private static final String GRANULARITY = "granularity";
    private static final Map<String, Integer> SPANS = Map.of("seconds", 3600, "minutes", 86_400, "hours", 2_592_000);

    private Modification() {}

    /** @throws Inexact if it changes something that this release does not know */
    static Definition apply(Definition definition, RawBsonDocument description) {
        Definition result = definition;
        for (Value.Field field : Value.of(description).fields()) {
            result = apply(result, field.name(), requireNonNull(description.get(field.name())));
        }
        return result;
    }

    private static Definition apply(Definition definition, String name, BsonValue value) {
        RawBsonDocument options = definition.options();
        return switch (name) {
            case "index" -> index(definition, raw(value.asDocument()));
            case "validator" ->
                definition.withOptions(
                        validating(set(options, name, value, !value.asDocument().isEmpty())));
            case "validationLevel", "validationAction" ->
                definition.withOptions(validating(Documents.with(options, name, value)));
            case TTL -> definition.withOptions(set(options, name, value, value.isNumber()));
            case "changeStreamPreAndPostImages" ->
                definition.withOptions(set(options, name, value, Documents.flag(value.asDocument(), "enabled")));
            case "cappedSize" ->
                definition.withOptions(
                        Documents.with(options, "size", narrow(value.asNumber().longValue())));
            case "cappedMax" -> {
                long max = value.asNumber().longValue();
                yield definition.withOptions(Documents.with(options, "max", narrow(max > 0 ? max : Integer.MAX_VALUE)));
            }
            case "timeseries" ->
                definition.withOptions(
                        Documents.with(options, name, bucketing(raw(options.getDocument(name)), value.asDocument())));
            case "timeseriesBucketsMayHaveMixedSchemaData" ->
                new Definition(
                        definition.name(),
                        definition.kind(),
                        options,
                        definition.indexes(),
                        definition.sharding(),
                        value.asBoolean().getValue());
            case "collectionUUID", "recordIdsReplicated" -> definition;
            default -> throw unknown(name);
        };
    }

    /** Setting any part of the validation makes the server write out the defaults of the others. */
    private static RawBsonDocument validating(RawBsonDocument options) {
        RawBsonDocument level = Documents.with(
                options, "validationLevel", options.getString("validationLevel", new BsonString("strict")));
        return Documents.with(
                level, "validationAction", options.getString("validationAction", new BsonString("error")));
    }

    private static RawBsonDocument bucketing(RawBsonDocument old, BsonDocument change) {
        RawBuilder result = new RawBuilder().putAll(Documents.without(old, GRANULARITY, ROUNDING, SPAN));
        if (change.get(GRANULARITY) instanceof BsonString granularity && SPANS.containsKey(granularity.getValue())) {
            return result.putAll(doc(GRANULARITY, granularity, SPAN, SPANS.get(granularity.getValue())))
                    .build();
        }
        if (change.containsKey(SPAN)) {
            return result.putAll(doc(ROUNDING, change.get(ROUNDING), SPAN, change.get(SPAN)))
                    .build();
        }
        if (!change.isEmpty()) {
            throw unknown("timeseries." + change.getFirstKey());
        }
        return old;
    }

    private static Definition index(Definition definition, RawBsonDocument change) {
        return definition.withIndexes(definition.indexes().stream()
                .map(index -> Definition.nameOf(index).equals(Definition.nameOf(change)) ? index(index, change) : index)
                .toList());
    }

    private static RawBsonDocument index(RawBsonDocument index, RawBsonDocument change) {
        RawBsonDocument result = index;
        for (Map.Entry<String, BsonValue> field : change.entrySet()) {
            String name = field.getKey();
            boolean on = Documents.flag(change, name);
            result = switch (name) {
                case "name", "keyPattern" -> result;
                case TTL -> Documents.with(Documents.without(result, name), name, field.getValue());
                case "hidden", "prepareUnique" -> set(result, name, BsonBoolean.TRUE, on);
                case "unique" ->
                    on ? Documents.with(Documents.without(result, "prepareUnique"), name, BsonBoolean.TRUE) : result;
                case "forceNonUnique" -> on ? Documents.without(result, "unique") : result;
                default -> throw unknown("index." + name);
            };
        }
        return result;
    }

    private static RawBsonDocument set(RawBsonDocument holder, String name, BsonValue value, boolean present) {
        return present ? Documents.with(holder, name, value) : Documents.without(holder, name);
    }

    /** The server keeps a capped collection's limits in the smallest type that holds them. */
    private static BsonValue narrow(long number) {
        return number == (int) number ? new BsonInt32((int) number) : new BsonInt64(number);
    }

    private static Inexact unknown(String option) {
        return new Inexact("collMod changed its " + option + ", which this release cannot replay");
    }
}
