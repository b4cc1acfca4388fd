package dev.shardkit.bson;

import static dev.shardkit.bson.Bytes.int32;
import static dev.shardkit.bson.Bytes.int64;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import org.bson.types.Decimal128;

/** BSON's four number types as the server compares and hashes them. */
public final class Numbers {
    private static final BigDecimal LONG_MAX = BigDecimal.valueOf(Long.MAX_VALUE);
    private static final BigDecimal LONG_MIN = BigDecimal.valueOf(Long.MIN_VALUE);

    /** In ascending order. */
    private enum Kind {
        NAN,
        MINUS_INFINITY,
        FINITE,
        INFINITY
    }

    private Numbers() {}

    static int compare(Value a, Value b) {
        if (isInteger(a) && isInteger(b)) {
            return Long.compare(integer(a), integer(b));
        }
        Kind kind = kind(a);
        int byKind = kind.compareTo(kind(b));
        if (byKind != 0 || kind != Kind.FINITE) {
            return byKind;
        }
        if (a.type() == Types.DOUBLE && b.type() == Types.DOUBLE) {
            // Adding zero turns -0.0 into 0.0.
            return Double.compare(real(a) + 0.0, real(b) + 0.0);
        }
        return exact(a).compareTo(exact(b));
    }

    /** The integer that stands for a number in a hash: doubles are cut, decimals rounded, and both clamped. */
    public static long forHash(Value number) {
        if (isInteger(number)) {
            return integer(number);
        }
        if (number.type() == Types.DOUBLE) {
            // The server keeps an old overflow at exactly 2^63, so that stored hashes stay valid.
            return real(number) == 0x1p63 ? Long.MIN_VALUE : (long) real(number);
        }
        return switch (kind(number)) {
            case NAN -> 0;
            case MINUS_INFINITY -> Long.MIN_VALUE;
            case INFINITY -> Long.MAX_VALUE;
            case FINITE ->
                exact(number)
                        .min(LONG_MAX)
                        .max(LONG_MIN)
                        .setScale(0, RoundingMode.HALF_EVEN)
                        .longValue();
        };
    }

    /** Bytes that are equal for equal numbers of any type, end by themselves, and for integers are in order. */
    static byte[] canonical(Value number) {
        long whole = forHash(number);
        if (isInteger(number) || compare(number, Value.of(whole)) == 0) {
            return ByteBuffer.allocate(1 + Long.BYTES)
                    .put((byte) 0)
                    .putLong(whole ^ Long.MIN_VALUE)
                    .array();
        }
        Kind kind = kind(number);
        return Value.name((kind == Kind.FINITE ? exact(number).stripTrailingZeros() : kind) + "\0");
    }

    private static boolean isInteger(Value number) {
        return number.type() == Types.INT32 || number.type() == Types.INT64;
    }

    private static long integer(Value number) {
        return number.type() == Types.INT32 ? int32(number.bytes(), number.at()) : int64(number.bytes(), number.at());
    }

    private static double real(Value number) {
        return Double.longBitsToDouble(int64(number.bytes(), number.at()));
    }

    private static Decimal128 decimal(Value number) {
        return Decimal128.fromIEEE754BIDEncoding(
                int64(number.bytes(), number.at() + 8), int64(number.bytes(), number.at()));
    }

    private static Kind kind(Value number) {
        if (number.type() == Types.DOUBLE) {
            double real = real(number);
            return kind(Double.isNaN(real), Double.isInfinite(real), real < 0);
        }
        if (number.type() == Types.DECIMAL) {
            Decimal128 decimal = decimal(number);
            return kind(decimal.isNaN(), decimal.isInfinite(), decimal.isNegative());
        }
        return Kind.FINITE;
    }

    private static Kind kind(boolean nan, boolean infinite, boolean negative) {
        if (nan) {
            return Kind.NAN;
        }
        if (!infinite) {
            return Kind.FINITE;
        }
        return negative ? Kind.MINUS_INFINITY : Kind.INFINITY;
    }

    private static BigDecimal exact(Value finite) {
        return switch (finite.type()) {
            case Types.DOUBLE -> new BigDecimal(real(finite));
            // Through text, because bigDecimalValue() refuses a negative zero.
            case Types.DECIMAL -> new BigDecimal(decimal(finite).toString());
            default -> BigDecimal.valueOf(integer(finite));
        };
    }
}
