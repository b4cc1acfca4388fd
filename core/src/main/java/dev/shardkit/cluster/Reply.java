package dev.shardkit.cluster;

import dev.shardkit.bson.Batch;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * What a cursor gave in one round trip.
 *
 * @param resume present if the cursor is a change stream, or was asked for resume tokens
 */
public record Reply(Batch batch, @Nullable Resume resume) {
    /** How far the cursor has read, and the server's signed {@code $clusterTime}. */
    public record Resume(RawBsonDocument token, RawBsonDocument clusterTime) {}
}
