package dev.shardkit.follow;

import org.bson.BsonTimestamp;

/**
 * What one run recorded.
 *
 * @param settled the time up to which all changes are stored
 */
public record FollowResult(long events, BsonTimestamp settled) {}
