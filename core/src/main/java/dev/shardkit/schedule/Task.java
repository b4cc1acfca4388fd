package dev.shardkit.schedule;

import java.util.Locale;

/** What a scheduler does. Of those that are due at the same moment, the first here runs first. */
public enum Task {
    FULL("the full backup"),
    INCREMENTAL("the incremental backup"),
    PRUNE("prune"),
    /** Runs all the time, beside the others. */
    FOLLOW("follow");

    private final String words;

    Task(String words) {
        this.words = words;
    }

    /** Its name in the file, in metrics and in alerts. */
    public String key() {
        return name().toLowerCase(Locale.ROOT);
    }

    boolean isBackup() {
        return this == FULL || this == INCREMENTAL;
    }

    /** Its name in a sentence. */
    String words() {
        return words;
    }
}
