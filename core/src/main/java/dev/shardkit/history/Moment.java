package dev.shardkit.history;

import dev.shardkit.changes.Times;
import dev.shardkit.support.Words;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bson.BsonTimestamp;

/** A time to restore to. The state there holds every write up to and including that cluster time. */
public record Moment(BsonTimestamp time) {
    /** The latest time that can be restored. */
    public static final Moment LATEST = new Moment(Times.LATEST);

    private static final long LAST_SECOND = 0xffff_fffeL;
    private static final Pattern CLUSTER_TIME = Pattern.compile(
            "(?:TIMESTAMP ?\\( ?)?(?:\\{ ?\"?T\"? ?: ?)?(\\d{9,10}) ?[:,] ?(?:\"?I\"? ?: ?)?(\\d{1,10})(?: ?})?(?: ?\\))?");
    private static final Pattern CLOCK_TIME = Pattern.compile(
            "(\\d{4})-?(\\d\\d)-?(\\d\\d)(?:[T _](\\d\\d):?(\\d\\d)(?::?(\\d\\d)(?:[.,]\\d+)?)?)? ?(Z|UTC|GMT|[+-]\\d\\d(?::?\\d\\d)?)?(?: UTC|\\[[^]]+])?");

    /** The start of the second that the instant lies in, by the servers' clocks: before any write of that second. */
    public static Moment of(Instant instant) {
        if (instant.getEpochSecond() < 0 || instant.getEpochSecond() > LAST_SECOND) {
            throw new IllegalArgumentException(instant + " is outside the years that cluster times cover.");
        }
        return new Moment(new BsonTimestamp((int) instant.getEpochSecond(), 0));
    }

    /** Reads ISO 8601 with a zone, a cluster time as {@code seconds:increment} or as shells print it, or {@code latest}. */
    public static Moment parse(String typed) {
        String text = typed.replaceAll("[\\s\\h]+", " ").strip().toUpperCase(Locale.ROOT);
        if (text.equals("LATEST")) {
            return LATEST;
        }
        Matcher exact = CLUSTER_TIME.matcher(text);
        if (exact.matches()
                && Long.parseLong(exact.group(1)) <= LAST_SECOND
                && Long.parseLong(exact.group(2)) >>> Integer.SIZE == 0) {
            return new Moment(new BsonTimestamp(
                    Integer.parseUnsignedInt(exact.group(1)), Integer.parseUnsignedInt(exact.group(2))));
        }
        Matcher clock = CLOCK_TIME.matcher(text);
        if (!clock.matches()) {
            throw new IllegalArgumentException(
                    "'" + typed
                            + "' is not a time. Write it as 2027-01-04T12:30:00Z, as 2027-01-04T13:30:00+01:00, as a cluster time (1799065800:7), or as latest.");
        }
        String local = clock.group(1) + "-" + clock.group(2) + "-" + clock.group(3) + "T"
                + Objects.toString(clock.group(4), "00") + ":" + Objects.toString(clock.group(5), "00") + ":"
                + Objects.toString(clock.group(6), "00");
        String zone = clock.group(7);
        if (zone == null || clock.group(4) == null) {
            throw new IllegalArgumentException("'" + typed + "' has no " + (zone == null ? "time zone" : "time of day")
                    + ". Write " + local + "Z for UTC, or give the offset, as in " + local + "+01:00.");
        }
        try {
            return of(LocalDateTime.parse(local)
                    .toInstant(zone.matches("UTC|GMT") ? ZoneOffset.UTC : ZoneOffset.of(zone)));
        } catch (DateTimeException e) {
            throw new IllegalArgumentException("'" + typed + "' is not a time: " + Words.reason(e) + ".", e);
        }
    }
}
