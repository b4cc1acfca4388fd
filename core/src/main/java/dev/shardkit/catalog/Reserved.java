package dev.shardkit.catalog;

import dev.shardkit.support.Words;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The names that shardkit's own jobs use on a cluster. Backups leave them out. */
public final class Reserved {
    /** Holds the journals of running jobs, and vanishes with the last of them. */
    public static final String DATABASE = "_shardkit";

    private static final Pattern STAGING = Pattern.compile("_shardkit\\.([0-9a-f]{16})\\.\\d+");

    private static final Pattern SHADOW = Pattern.compile("_shardkit\\.shadow\\.([0-9a-f]{16})\\.[0-9a-f]{8}");

    private Reserved() {}

    public static String newJobId() {
        return Words.randomHex(16);
    }

    public static Namespace staging(String database, String job, int number) {
        return new Namespace(database, "_shardkit." + job + "." + number);
    }

    /** The job that a staging collection belongs to; none for any other name. */
    public static Optional<String> stagingJob(Namespace name) {
        return job(STAGING, name);
    }

    /** A name for a resharding job's copy that it has never had before. */
    public static Namespace freshShadow(String database, String job) {
        return new Namespace(database, "_shardkit.shadow." + job + "." + Words.randomHex(8));
    }

    /** The resharding job that a copy belongs to; none for any other name. */
    public static Optional<String> shadowJob(Namespace name) {
        return job(SHADOW, name);
    }

    private static Optional<String> job(Pattern pattern, Namespace name) {
        Matcher match = pattern.matcher(name.collection());
        return match.matches() ? Optional.of(match.group(1)) : Optional.empty();
    }

    public static boolean contains(Namespace name) {
        return name.database().equals(DATABASE)
                || stagingJob(name).isPresent()
                || shadowJob(name).isPresent();
    }
}
