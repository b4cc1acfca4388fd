package dev.shardkit.it.cases;

import static dev.shardkit.bson.Documents.doc;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonJavaScript;
import org.bson.BsonObjectId;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.bson.types.ObjectId;

/** Seeded measurements that make the server use each of its ways to compress a field. */
final class Readings {
    private final Random random;
    private final List<BsonValue> anyValues;

    Readings(long seed) {
        random = new Random(seed);
        anyValues = Values.generate(seed, 300);
    }

    /** For one sensor, and so about one bucket. */
    List<BsonDocument> of(int sensor) {
        List<Supplier<BsonValue>> fields =
                Stream.generate(() -> field(2)).limit(6).toList();
        int count = new int[] {1, 30, 400, 1100}[random.nextInt(4)];
        int jitter = random.nextInt(3) == 0 ? 5000 : 1;
        List<BsonDocument> readings = new ArrayList<>();
        for (int n = 0; n < count; n++) {
            BsonDocument reading = doc(
                    "_id",
                    sensor * 10_000 + n,
                    "at",
                    new BsonDateTime(1_700_000_000_000L + 1000L * n + random.nextInt(jitter)),
                    "sensor",
                    sensor == 0 ? null : doc("n", sensor));
            reading.putAll(document(fields));
            readings.add(reading);
        }
        return readings;
    }

    /** Gives null where the field is absent. It keeps its value, and is absent, for stretches of any length. */
    private Supplier<BsonValue> field(int depth) {
        Supplier<BsonValue> values = values(depth);
        int changes = new int[] {1, 1, 3, 300}[random.nextInt(4)];
        int gaps = random.nextInt(3);
        AtomicReference<BsonValue> last = new AtomicReference<>(gaps == 2 ? null : values.get());
        return () -> last.updateAndGet(
                old -> random.nextInt(changes) > 0 ? old : random.nextInt(4) < gaps ? null : values.get());
    }

    private Supplier<BsonValue> values(int depth) {
        int width = random.nextInt(1, 64);
        int zeros = random.nextBoolean() ? 0 : random.nextInt(64);
        long base = random.nextBoolean() ? 0 : random.nextLong();
        LongSupplier small = () -> random.nextLong() >> Math.max(64 - width, random.nextInt(64));
        LongSupplier number = () -> base + (small.getAsLong() << zeros);
        int length = random.nextInt(19);
        Supplier<byte[]> bytes = () -> Arrays.copyOf(
                ByteBuffer.allocate(24)
                        .putLong(zeros % 2 == 0 ? base : number.getAsLong())
                        .putLong(number.getAsLong())
                        .array(),
                length);
        return switch (random.nextInt(depth == 0 ? 13 : 18)) {
            case 0 -> () -> new BsonInt32((int) number.getAsLong());
            case 1 -> () -> new BsonInt64(number.getAsLong());
            case 2 -> () -> new BsonDouble(small.getAsLong() / Math.pow(10, random.nextInt(length / 2 + 1)));
            case 3 -> () -> new BsonDouble(Double.longBitsToDouble(number.getAsLong()));
            case 4 ->
                () -> new BsonDecimal128(new Decimal128(BigDecimal.valueOf(number.getAsLong(), random.nextInt(2))));
            case 5 -> () -> new BsonDateTime(number.getAsLong());
            case 6 -> () -> new BsonTimestamp(number.getAsLong() | 1);
            case 7 ->
                () -> new BsonObjectId(new ObjectId(ByteBuffer.allocate(12)
                        .putInt((int) small.getAsLong())
                        .putLong(number.getAsLong())
                        .array()));
            case 8 -> () -> new BsonBinary(bytes.get());
            case 9 ->
                () -> new BsonString(Long.toString(small.getAsLong(), 36) + "é".repeat(random.nextInt(length / 2 + 1)));
            case 10 -> () -> new BsonJavaScript(new String(bytes.get(), ISO_8859_1));
            case 11 -> () -> BsonBoolean.valueOf(random.nextBoolean());
            case 12 -> () -> anyValues.get(random.nextInt(length == 0 ? anyValues.size() : 1) + length * 20);
            case 13 -> () -> new BsonDocument();
            default -> {
                List<Supplier<BsonValue>> fields = Stream.generate(() -> field(depth - 1))
                        .limit(random.nextInt(1, 4))
                        .toList();
                yield length % 3 == 0
                        ? () -> new BsonArray(List.copyOf(document(fields).values()))
                        : () -> document(fields);
            }
        };
    }

    private static BsonDocument document(List<Supplier<BsonValue>> fields) {
        BsonDocument document = new BsonDocument();
        for (int i = 0; i < fields.size(); i++) {
            document.putAll(doc("f" + i, fields.get(i).get()));
        }
        return document;
    }
}
