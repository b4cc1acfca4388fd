package dev.shardkit.reshard.plan;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.routing.ZoneRange;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What to plan.
 *
 * @param keys the keys to compare; none to see only the present layout
 * @param zones ranges of the new key; empty for none, and null if the operator has not said
 * @param chunks how many chunks to start with, or 0 for as few as spread the data evenly
 */
public record PlanRequest(
        Namespace name, List<ShardKey> keys, @Nullable List<ZoneRange> zones, int chunks) {}
