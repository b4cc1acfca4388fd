package dev.shardkit.reshard;

import java.util.Locale;

/** Where a resharding job is. */
public enum Phase {
    NONE,
    PREPARING,
    COPYING,
    INDEXING,
    COMPARING,
    HOLDING,
    CUTTING_OVER,
    SWAPPED;

    /** As the command line shows it. */
    public String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
