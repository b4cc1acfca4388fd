package dev.shardkit.schedule;

import java.time.Duration;

/** The pause before a failed task is tried again. It doubles with each failure in a row. */
public record Backoff(Duration first, Duration longest) {
    public static final Backoff DEFAULT = new Backoff(Duration.ofMinutes(1), Duration.ofHours(1));

    public Backoff {
        if (first.toSeconds() < 1 || longest.compareTo(first) < 0) {
            throw new IllegalArgumentException(
                    "The first pause must be a second or more, and no longer than the longest.");
        }
    }

    Duration after(long failures) {
        double seconds = first.toSeconds() * Math.pow(2, (double) failures - 1);
        return Duration.ofSeconds((long) Math.min(seconds, (double) longest.toSeconds()));
    }
}
