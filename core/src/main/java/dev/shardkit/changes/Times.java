package dev.shardkit.changes;

import java.time.Instant;
import org.bson.BsonTimestamp;

/** Steps between cluster times, and their words. */
public final class Times {
    public static final BsonTimestamp EARLIEST = new BsonTimestamp(0);
    public static final BsonTimestamp LATEST = new BsonTimestamp(-1L);

    private Times() {}

    public static BsonTimestamp next(BsonTimestamp time) {
        return new BsonTimestamp(time.getValue() + 1);
    }

    public static BsonTimestamp previous(BsonTimestamp time) {
        return new BsonTimestamp(time.getValue() - 1);
    }

    public static boolean before(BsonTimestamp a, BsonTimestamp b) {
        return Long.compareUnsigned(a.getValue(), b.getValue()) < 0;
    }

    public static BsonTimestamp min(BsonTimestamp a, BsonTimestamp b) {
        return before(a, b) ? a : b;
    }

    public static BsonTimestamp max(BsonTimestamp a, BsonTimestamp b) {
        return before(a, b) ? b : a;
    }

    public static long seconds(BsonTimestamp time) {
        return Integer.toUnsignedLong(time.getTime());
    }

    /** The second that it lies in. */
    public static Instant instant(BsonTimestamp time) {
        return Instant.ofEpochSecond(seconds(time));
    }

    /** As {@code --at} takes it: {@code seconds:increment}. */
    public static String exact(BsonTimestamp time) {
        return seconds(time) + ":" + Integer.toUnsignedString(time.getInc());
    }

    /** For people to read, and then exactly. */
    public static String describe(BsonTimestamp time) {
        return instant(time) + " (" + exact(time) + ")";
    }
}
