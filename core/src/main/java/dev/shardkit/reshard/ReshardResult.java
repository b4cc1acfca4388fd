package dev.shardkit.reshard;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.routing.ShardKey;
import java.time.Duration;

/**
 * A collection that has its new key.
 *
 * @param changed false if it had the key already
 * @param documents how many were found equal on both sides; like what follows, 0 if another process did the work
 * @param attempts how many cut-overs were tried
 * @param refused the longest time for which a fence was up
 */
public record ReshardResult(
        Namespace name, ShardKey key, boolean changed, long documents, int attempts, Duration refused) {
    static ReshardResult found(Namespace name, ShardKey key, boolean changed) {
        return new ReshardResult(name, key, changed, 0, 0, Duration.ZERO);
    }
}
