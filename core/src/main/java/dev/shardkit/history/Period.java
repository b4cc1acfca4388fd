package dev.shardkit.history;

import dev.shardkit.repository.Manifest;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of time, with both its ends, that can be restored or that cannot.
 *
 * @param backup one of the backups of the deployment and selection that it is about
 * @param gap why it cannot be restored; none if it can
 */
public record Period(
        Manifest backup,
        BsonTimestamp from,
        BsonTimestamp to,
        @Nullable String gap) {
    public boolean restorable() {
        return gap == null;
    }
}
