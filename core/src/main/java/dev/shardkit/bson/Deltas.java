package dev.shardkit.bson;

import static dev.shardkit.bson.Bytes.int32;
import static dev.shardkit.bson.Bytes.int64;

import java.math.BigInteger;
import java.util.Arrays;
import org.bson.BSONException;

/** Rebuilds the values of a compressed column that follow a whole one, from the differences between them. */
final class Deltas {
    /** What doubles are multiplied by to make them whole. With the first, 0, it is their bits that are subtracted. */
    private static final double[] SCALES = {0, 1, 10, 100, 10_000, 100_000_000};

    private static final int WIDE_BYTES = 16;

    /** The bytes of an ObjectId that can differ, from the least significant: its counter and its time, in turn. */
    private static final int[] OBJECT_ID_BYTES = {11, 3, 10, 2, 9, 1, 0};

    private Value last;
    private long number;
    private long step;
    private BigInteger wide = BigInteger.ZERO;
    private double scale;

    Deltas(Value first) {
        last = first;
        byte[] bytes = first.bytes();
        int at = first.at();
        switch (first.type()) {
            case Types.BOOLEAN -> number = bytes[at];
            case Types.INT32 -> number = int32(bytes, at);
            case Types.INT64, Types.DATE, Types.TIMESTAMP -> number = int64(bytes, at);
            case Types.OBJECT_ID -> {
                for (int i = 0; i < OBJECT_ID_BYTES.length; i++) {
                    number |= (bytes[at + OBJECT_ID_BYTES[i]] & 0xffL) << (8 * i);
                }
            }
            case Types.DECIMAL -> wide = littleEndian(bytes, at, WIDE_BYTES);
            case Types.BINARY -> wide = littleEndian(bytes, at + 5, Math.min(WIDE_BYTES, int32(bytes, at)));
            case Types.STRING, Types.CODE -> {
                int length = int32(bytes, at) - 1;
                if (length <= WIDE_BYTES && bytes[at + 4] != 0) {
                    wide = new BigInteger(1, bytes, at + 4, length);
                }
            }
            default -> {}
        }
    }

    /** Each run of words has its own scale. */
    void rescale(int index) {
        if (last.type() == Types.DOUBLE) {
            scale = SCALES[index];
            long bits = int64(last.bytes(), last.at());
            double scaled = Double.longBitsToDouble(bits) * scale;
            // The server rounds a half away from zero.
            number = index == 0 ? bits : scaled < 0 ? -Math.round(-scaled) : Math.round(scaled);
        }
    }

    Value next(Simple8b.Slot slot) {
        byte type = last.type();
        if (type == Types.DATE || type == Types.TIMESTAMP || type == Types.OBJECT_ID) {
            // These tend to rise evenly, so it is the difference between their differences that is stored.
            step += slot.signed();
            number += step;
            last = new Value(type, type == Types.OBJECT_ID ? objectId() : bytes(number), 0);
        } else if (slot.bits() != 0) {
            last = new Value(type, changed(slot), 0);
        }
        return last;
    }

    private byte[] changed(Simple8b.Slot slot) {
        return switch (last.type()) {
            case Types.BOOLEAN, Types.INT32, Types.INT64 -> bytes(number += slot.signed());
            case Types.DOUBLE -> {
                number += slot.signed();
                yield bytes(scale == 0 ? number : Double.doubleToRawLongBits(number / scale));
            }
            case Types.DECIMAL -> overwritten(0, advance(slot));
            case Types.BINARY -> overwritten(5, advance(slot));
            case Types.STRING, Types.CODE -> string(advance(slot));
            default -> throw new BSONException("a value of type " + last.type() + " has a difference");
        };
    }

    /** Gives the new number's bytes, from the least significant. */
    private byte[] advance(Simple8b.Slot slot) {
        wide = wide.add(slot.signedWide());
        byte[] bytes = bytes(wide.longValue());
        byte[] both = Arrays.copyOf(bytes, WIDE_BYTES);
        Bytes.putInt64(both, Long.BYTES, wide.shiftRight(Long.SIZE).longValue());
        return both;
    }

    private byte[] overwritten(int from, byte[] with) {
        byte[] bytes = last.copy();
        System.arraycopy(with, 0, bytes, from, bytes.length - from);
        return bytes;
    }

    private byte[] objectId() {
        byte[] bytes = last.copy();
        for (int i = 0; i < OBJECT_ID_BYTES.length; i++) {
            bytes[OBJECT_ID_BYTES[i]] = (byte) (number >> (8 * i));
        }
        return bytes;
    }

    private static byte[] string(byte[] reversed) {
        int length = reversed.length;
        while (length > 0 && reversed[length - 1] == 0) {
            length--;
        }
        byte[] bytes = new byte[4 + length + 1];
        Bytes.putInt32(bytes, 0, length + 1);
        for (int i = 0; i < length; i++) {
            bytes[4 + i] = reversed[length - 1 - i];
        }
        return bytes;
    }

    private static BigInteger littleEndian(byte[] bytes, int at, int length) {
        byte[] reversed = new byte[length];
        for (int i = 0; i < length; i++) {
            reversed[i] = bytes[at + length - 1 - i];
        }
        return new BigInteger(1, reversed);
    }

    /** A shorter type takes the first of them. */
    private static byte[] bytes(long number) {
        return Value.of(number).bytes();
    }
}
