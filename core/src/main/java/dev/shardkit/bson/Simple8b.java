package dev.shardkit.bson;

import java.math.BigInteger;
import java.util.Collection;
import java.util.Collections;
import org.bson.BSONException;

/** Unpacks the server's 64-bit words of small numbers. A word's lowest four bits say how the rest is divided. */
final class Simple8b {
    private static final int RUN = 15;
    private static final int RUN_UNIT = 120;
    private static final int[] WIDTHS = {0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30, 60};

    /** Selectors 7 and 8 go on in four more bits. With those, the end of a slot counts the zeros that were cut off. */
    private static final int[] WIDTHS_OF_SEVEN = {7, 6, 7, 8, 9, 11, 14, 18, 28, 56};

    private static final int[] WIDTHS_OF_EIGHT = {8, 8, 9, 11, 14, 18, 28, 56, 9, 11, 14, 18, 28, 56};

    private Slot previous = new Slot(0, 0);

    /** The number {@code bits << zeros}, of up to 128 bits, which holds a signed one with its sign in the lowest. */
    record Slot(long bits, int zeros) {
        static final Slot ABSENT = new Slot(-1, 0);

        long signed() {
            long number = bits << zeros;
            return number >>> 1 ^ -(number & 1);
        }

        BigInteger signedWide() {
            BigInteger number = BigInteger.valueOf(bits).shiftLeft(zeros);
            return number.testBit(0) ? number.shiftRight(1).not() : number.shiftRight(1);
        }
    }

    /** Words come in order, since a run repeats the last slot before it. */
    void unpack(long word, Collection<Slot> into) {
        int selector = (int) word & 15;
        int extension = (int) word >> 4 & 15;
        if (selector == RUN) {
            into.addAll(Collections.nCopies((extension + 1) * RUN_UNIT, previous));
            return;
        }
        boolean extended = selector == 7 || selector == 8;
        int width = extended ? (selector == 7 ? WIDTHS_OF_SEVEN : WIDTHS_OF_EIGHT)[extension] : WIDTHS[selector];
        if (width == 0) {
            throw new BSONException("a packed word has no selector");
        }
        int countWidth = !extended || extension == 0 ? 0 : selector == 8 && extension >= 8 ? 5 : 4;
        long ones = (1L << width) - 1;
        for (int at = extended ? 8 : 4; at + width <= Long.SIZE; at += width) {
            long slot = word >>> at & ones;
            int count = (int) slot & ((1 << countWidth) - 1);
            previous = slot == ones ? Slot.ABSENT : new Slot(slot >>> countWidth, selector == 8 ? 4 * count : count);
            into.add(previous);
        }
    }
}
