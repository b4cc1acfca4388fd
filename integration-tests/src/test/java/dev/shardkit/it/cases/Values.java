package dev.shardkit.it.cases;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDbPointer;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonJavaScript;
import org.bson.BsonJavaScriptWithScope;
import org.bson.BsonMaxKey;
import org.bson.BsonMinKey;
import org.bson.BsonNull;
import org.bson.BsonObjectId;
import org.bson.BsonRegularExpression;
import org.bson.BsonString;
import org.bson.BsonSymbol;
import org.bson.BsonTimestamp;
import org.bson.BsonUndefined;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.bson.types.ObjectId;

/** Seeded values of every BSON type, drawn from small sets so that many are equal or nearly so. */
final class Values {
    private static final int KINDS = 22;
    private static final List<String> EDGES = List.of(
            "0",
            "-0",
            "0.1",
            "0.5",
            "1",
            "1.5",
            "2.5",
            "0.49999999999999994",
            "2147483647",
            "2147483648",
            "9007199254740992",
            "9007199254740993",
            "9223372036854775295",
            "9223372036854775807",
            "9223372036854775807.5",
            "9223372036854775808",
            "9223372036854775809",
            "18446744073709551616",
            "1E+19",
            "1.7976931348623157E+308",
            "1E+309",
            "4.9E-324",
            "1E-400",
            "0.1000000000000000055511151231257827",
            "9.999999999999999999999999999999999E+6144",
            "1E-6176",
            "0E+6000",
            "Infinity",
            "NaN");

    private final Random random;

    private Values(long seed) {
        random = new Random(seed);
    }

    /** Each edge number in each type that comes near it, and then {@code count} values at random. */
    static List<BsonValue> generate(long seed, int count) {
        List<BsonValue> values = new ArrayList<>();
        for (String edge : EDGES) {
            for (String text : edge.startsWith("-") ? List.of(edge) : List.of(edge, "-" + edge)) {
                double real = Double.parseDouble(text);
                Stream.of(real, Math.nextUp(real), Math.nextDown(real))
                        .map(BsonDouble::new)
                        .forEach(values::add);
                values.add(new BsonDecimal128(Decimal128.parse(text)));
                values.add(new BsonInt32((int) real));
                values.add(new BsonInt64((long) real));
                values.add(new BsonInt64((long) real - 1));
            }
        }
        Values source = new Values(seed);
        Stream.generate(() -> source.next(2)).limit(count).forEach(values::add);
        return values;
    }

    private BsonValue next(int depth) {
        return switch (random.nextInt(depth == 0 ? KINDS - 3 : KINDS)) {
            case 0 -> random.nextBoolean() ? new BsonMinKey() : new BsonMaxKey();
            case 1 -> BsonNull.VALUE;
            case 2 -> new BsonUndefined();
            case 3 -> BsonBoolean.valueOf(random.nextBoolean());
            case 4 -> new BsonInt32((int) integer());
            case 5 -> new BsonInt64(integer());
            case 6 -> new BsonDouble(integer() / 4.0);
            case 7 -> new BsonDouble(Double.longBitsToDouble(random.nextLong()));
            case 8 -> new BsonDecimal128(new Decimal128(BigDecimal.valueOf(integer(), random.nextInt(-3, 4))));
            case 9, 10 -> new BsonString(text("\0"));
            case 11 -> new BsonSymbol(text("\0"));
            case 12 -> new BsonJavaScript(text("\0"));
            case 13 -> new BsonBinary(new byte[] {0, 5, (byte) 128}[random.nextInt(3)], bytes(random.nextInt(3)));
            case 14 -> new BsonObjectId(new ObjectId(bytes(12)));
            case 15 -> new BsonDateTime(integer());
            case 16 -> new BsonTimestamp(integer());
            case 17 -> new BsonRegularExpression(text("c"), random.nextBoolean() ? "i" : "");
            case 18 -> new BsonDbPointer(text("c"), new ObjectId(bytes(12)));
            case 19 -> new BsonJavaScriptWithScope(text("c"), document(depth));
            case 20 -> new BsonArray(List.copyOf(document(depth).values()));
            default -> document(depth);
        };
    }

    private BsonDocument document(int depth) {
        BsonDocument document = new BsonDocument();
        for (int left = random.nextInt(4); left > 0; left--) {
            document.put(text("c"), next(depth - 1));
        }
        return document;
    }

    private long integer() {
        return random.nextLong() >> (random.nextBoolean() ? 60 : random.nextInt(64));
    }

    /** The last two letters sort one way as UTF-8 and the other as UTF-16. */
    private String text(String extraLetter) {
        List<String> letters = List.of("a", "B", extraLetter, "é", "\uff21", "😀");
        return random.ints(random.nextInt(3), 0, letters.size())
                .mapToObj(letters::get)
                .collect(Collectors.joining());
    }

    private byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }
}
