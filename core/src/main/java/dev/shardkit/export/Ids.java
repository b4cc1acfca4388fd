package dev.shardkit.export;

import static dev.shardkit.bson.Documents.raw;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bson.BsonBinary;
import org.bson.BsonDateTime;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt64;
import org.bson.BsonObjectId;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.codecs.BsonDocumentCodec;
import org.bson.codecs.DecoderContext;
import org.bson.json.JsonReader;
import org.bson.types.Decimal128;
import org.bson.types.ObjectId;

/** Reads an {@code _id} as people type it. A shell takes quotes away, so one text can stand for several values. */
public final class Ids {
    private static final Pattern OBJECT_ID = Pattern.compile("(?:(?i:ObjectId)\\()?(\\p{XDigit}{24})\\)?");
    private static final Pattern UUID_TEXT =
            Pattern.compile("(?:UUID\\()?(\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12})\\)?");
    private static final Pattern DATE = Pattern.compile("(?:ISODate\\()?(\\d{4}-\\d\\d-\\d\\d)(T[^)]+)?\\)?");
    private static final Pattern NUMBER = Pattern.compile("-?(?:0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d{1,4})?");

    /** The parser knows these by the names that the older shell gave them. */
    private static final Pattern NEWER_NAME = Pattern.compile("^(?:(Long)|(Decimal)128|(Int)32)\\(");

    private Ids() {}

    /** Every value that the text can mean. The last is the string that it is. */
    public static List<BsonValue> meanings(String typed) {
        String text = typed.strip();
        Set<BsonValue> meanings = new LinkedHashSet<>();
        Matcher objectId = OBJECT_ID.matcher(text);
        if (objectId.matches()) {
            meanings.add(new BsonObjectId(new ObjectId(objectId.group(1))));
        }
        Matcher uuid = UUID_TEXT.matcher(text);
        if (uuid.matches()) {
            meanings.add(new BsonBinary(UUID.fromString(uuid.group(1))));
        }
        Matcher date = DATE.matcher(text);
        if (date.matches()) {
            date(date.group(1) + Objects.toString(date.group(2), "T00:00Z")).ifPresent(meanings::add);
        }
        Matcher number = NUMBER.matcher(text);
        if (number.matches()) {
            meanings.addAll(numbers(text, number.group(1) == null && number.group(2) == null));
        } else if (!text.matches("[-\\d].*")) {
            json(NEWER_NAME.matcher(text).replaceFirst("Number$1$2$3(")).ifPresent(value -> {
                meanings.add(value);
                // A filter, pasted whole.
                if (value instanceof BsonDocument filter && filter.keySet().equals(Set.of("_id"))) {
                    meanings.add(filter.get("_id"));
                }
            });
        }
        meanings.add(new BsonString(typed));
        return List.copyOf(meanings);
    }

    /** A fraction is the nearest double, or exactly itself. A whole number is never its rounded neighbour. */
    private static List<BsonValue> numbers(String text, boolean whole) {
        BigDecimal exact = new BigDecimal(text);
        if (whole && exact.toBigInteger().bitLength() < Long.SIZE) {
            return List.of(new BsonInt64(exact.longValue()));
        }
        List<BsonValue> numbers = new ArrayList<>();
        if (!whole && Double.isFinite(exact.doubleValue())) {
            numbers.add(new BsonDouble(exact.doubleValue()));
        }
        try {
            numbers.add(new BsonDecimal128(new Decimal128(exact)));
        } catch (NumberFormatException tooManyDigits) {
            // No stored number is equal to it.
        }
        return numbers;
    }

    private static Optional<BsonValue> date(String text) {
        try {
            return Optional.of(
                    new BsonDateTime(OffsetDateTime.parse(text).toInstant().toEpochMilli()));
        } catch (DateTimeException notOne) {
            return Optional.empty();
        }
    }

    /** Extended JSON or the shell's notation, with nothing after it. */
    private static Optional<BsonValue> json(String text) {
        try (JsonReader reader = new JsonReader("{v: " + text + "}")) {
            BsonDocument holder = new BsonDocumentCodec()
                    .decode(reader, DecoderContext.builder().build());
            return holder.size() == 1 && reader.readBsonType() == BsonType.END_OF_DOCUMENT
                    ? Optional.ofNullable(raw(holder).get("v"))
                    : Optional.empty();
        } catch (RuntimeException notJson) {
            return Optional.empty();
        }
    }
}
