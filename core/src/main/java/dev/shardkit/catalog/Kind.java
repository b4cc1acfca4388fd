package dev.shardkit.catalog;

import java.util.Locale;

/** What stands behind a name. */
public enum Kind {
    COLLECTION,
    /** Its documents are the server's buckets, not the measurements inside them. */
    TIMESERIES,
    VIEW,
    /** Users or roles, which are restored only on request. */
    ACCOUNTS;

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
