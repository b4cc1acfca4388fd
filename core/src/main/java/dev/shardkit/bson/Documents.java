package dev.shardkit.bson;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.Collection;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.jspecify.annotations.Nullable;

/** Short ways to write commands, and edits of raw documents that leave every other byte alone. */
public final class Documents {
    private static final BsonDocumentCodec CODEC = new BsonDocumentCodec();

    private Documents() {}

    /** A document from names and values in turn. A pair whose value is null is left out. */
    public static BsonDocument doc(@Nullable Object... pairs) {
        BsonDocument document = new BsonDocument();
        for (int i = 0; i < pairs.length; i += 2) {
            Object value = pairs[i + 1];
            if (value != null) {
                document.append((String) requireNonNull(pairs[i]), bson(value));
            }
        }
        return document;
    }

    public static RawBsonDocument raw(BsonDocument document) {
        return document instanceof RawBsonDocument raw ? raw : new RawBsonDocument(document, CODEC);
    }

    /** A copy that does not keep the array behind {@code document} alive. */
    public static RawBsonDocument detach(BsonDocument document) {
        return Value.of(raw(document)).detach().asDocument();
    }

    /** The documents in an array field; none if it is absent. */
    public static List<RawBsonDocument> list(BsonDocument document, String name) {
        Value array = Value.of(raw(document)).get(name);
        return array == null
                ? List.of()
                : array.fields().stream()
                        .map(field -> field.value().asDocument())
                        .toList();
    }

    public static List<String> strings(BsonDocument document, String name) {
        return document.getArray(name, new BsonArray()).stream()
                .map(value -> value.asString().getValue())
                .toList();
    }

    public static String text(BsonDocument document, String name) {
        return document.getString(name).getValue();
    }

    /** A number of any type, or 0 if the field is absent. */
    public static long number(BsonDocument document, String name) {
        return document.getNumber(name, new BsonInt32(0)).longValue();
    }

    /** Whether a field is set as the server reads flags: true, or a number other than 0. */
    public static boolean flag(BsonDocument document, String name) {
        BsonValue value = document.get(name);
        return value != null
                && (value.isNumber() ? value.asNumber().doubleValue() != 0 : BsonBoolean.TRUE.equals(value));
    }

    public static RawBsonDocument without(RawBsonDocument document, String... names) {
        List<String> dropped = List.of(names);
        RawBuilder kept = new RawBuilder();
        for (Value.Field field : Value.of(document).fields()) {
            if (!dropped.contains(field.name())) {
                kept.put(field.name(), field.value());
            }
        }
        return kept.build();
    }

    /** Replaces a field where it stands, or appends it. */
    public static RawBsonDocument with(RawBsonDocument document, String name, BsonValue value) {
        RawBuilder changed = new RawBuilder();
        for (Value.Field field : Value.of(document).fields()) {
            if (field.name().equals(name)) {
                changed.put(name, value);
            } else {
                changed.put(field.name(), field.value());
            }
        }
        return (document.containsKey(name) ? changed : changed.put(name, value)).build();
    }

    /** Equal byte for byte. {@link BsonDocument#equals} ignores the order of fields. */
    public static boolean same(RawBsonDocument a, RawBsonDocument b) {
        return Value.of(a).equals(Value.of(b));
    }

    private static BsonValue bson(Object value) {
        if (value instanceof BsonValue bson) {
            return bson;
        } else if (value instanceof String text) {
            return new BsonString(text);
        } else if (value instanceof Integer number) {
            return new BsonInt32(number);
        } else if (value instanceof Long number) {
            return new BsonInt64(number);
        } else if (value instanceof Boolean flag) {
            return BsonBoolean.valueOf(flag);
        } else if (value instanceof Instant time) {
            return new BsonDateTime(time.toEpochMilli());
        }
        return new BsonArray(
                ((Collection<?>) value).stream().map(Documents::bson).toList());
    }
}
