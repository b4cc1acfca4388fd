package dev.shardkit.history;

import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;

/**
 * Something in the recorded changes that an operator may want to undo.
 *
 * @param source the deployment, as the URI of {@code follow} named it
 * @param name of the collection, view or database
 * @param time of its first event
 * @param end of its last
 * @param before the time to restore, for a state with none of it
 * @param to the new name, for a rename
 * @param deletes how many documents, for a burst of deletes
 */
public record Incident(
        Type type,
        String source,
        String name,
        BsonTimestamp time,
        BsonTimestamp end,
        BsonTimestamp before,
        @Nullable String to,
        long deletes) {
    /** What happened. */
    public enum Type {
        DROP,
        DROP_DATABASE,
        RENAME,
        /** A rename that dropped what had the new name, as {@code $out} does. */
        REPLACE,
        DELETES
    }

    Incident restoredAt(BsonTimestamp before) {
        return new Incident(type, source, name, time, end, before, to, deletes);
    }
}
