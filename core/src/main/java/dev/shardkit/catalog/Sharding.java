package dev.shardkit.catalog;

import dev.shardkit.routing.RoutingTable;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.routing.ZoneRange;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a collection is sharded. For a time series, all keys are in terms of its buckets.
 *
 * @param layout where the chunks were; none for a key that the collection does not have yet
 */
public record Sharding(
        ShardKey key,
        boolean unique,
        List<ZoneRange> zones,
        @Nullable RoutingTable layout) {
    public Sharding withoutZones() {
        return new Sharding(key, unique, List.of(), layout);
    }
}
