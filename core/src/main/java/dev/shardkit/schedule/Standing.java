package dev.shardkit.schedule;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Objects;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * How one task has fared. Two accounts of it can be merged in any order.
 *
 * @param since the runs that were due by this time are done
 * @param trouble none unless the task has failed after that
 * @param failures how often it has ever failed
 */
record Standing(
        Instant since, @Nullable Run success, @Nullable Trouble trouble, long failures) {
    static final Standing NEVER = new Standing(Instant.EPOCH, null, null, 0);

    /** @param bytes that it added to the repository */
    record Run(Instant start, Instant end, long bytes) {}

    /** The failures since the last success. */
    record Trouble(long count, Instant first, Instant last, String message) {
        static Trouble after(@Nullable Trouble earlier, Instant time, String message) {
            return earlier == null
                    ? new Trouble(1, time, time, message)
                    : new Trouble(earlier.count + 1, earlier.first, time, message);
        }

        long days() {
            return Duration.between(first, last).toDays();
        }
    }

    Standing {
        if (trouble != null && !trouble.last().isAfter(since)) {
            trouble = null;
        }
    }

    boolean neverRan() {
        return since.equals(Instant.EPOCH);
    }

    /** The latest time that it speaks of. */
    Instant latest() {
        return trouble == null ? since : trouble.last();
    }

    /** Something that started then has done this task's work. */
    Standing covered(Instant start) {
        return new Standing(later(since, start), success, null, failures);
    }

    Standing succeeded(Run run) {
        return new Standing(later(since, run.start()), run, null, failures);
    }

    /** A failure counts even if this clock is behind the one that saw the last success. */
    Standing failed(Instant time, String message) {
        return new Standing(
                since, success, Trouble.after(trouble, later(time, latest().plusMillis(1)), message), failures + 1);
    }

    Standing merge(Standing other) {
        return new Standing(
                later(since, other.since),
                last(success, other.success, Comparator.comparing(Run::start)),
                last(trouble, other.trouble, Comparator.comparing(Trouble::last)),
                Math.max(failures, other.failures));
    }

    private static Instant later(Instant a, Instant b) {
        return a.isAfter(b) ? a : b;
    }

    private static <T> @Nullable T last(@Nullable T a, @Nullable T b, Comparator<T> order) {
        return Stream.of(a, b).filter(Objects::nonNull).max(order).orElse(null);
    }

    static Standing of(BsonDocument stored) {
        return new Standing(
                time(stored, "since"),
                stored.get("success") instanceof BsonDocument run
                        ? new Run(time(run, "start"), time(run, "end"), Documents.number(run, "bytes"))
                        : null,
                stored.get("trouble") instanceof BsonDocument trouble
                        ? new Trouble(
                                Documents.number(trouble, "count"),
                                time(trouble, "first"),
                                time(trouble, "last"),
                                Documents.text(trouble, "message"))
                        : null,
                Documents.number(stored, "failures"));
    }

    BsonDocument toBson() {
        BsonDocument stored = doc("since", since, "failures", failures);
        if (success != null) {
            stored.put("success", doc("start", success.start(), "end", success.end(), "bytes", success.bytes()));
        }
        if (trouble != null) {
            stored.put(
                    "trouble",
                    doc(
                            "count", trouble.count(),
                            "first", trouble.first(),
                            "last", trouble.last(),
                            "message", trouble.message()));
        }
        return stored;
    }

    static Instant time(BsonDocument stored, String name) {
        return Instant.ofEpochMilli(stored.getDateTime(name).getValue());
    }
}
