package dev.shardkit.transfer;

import com.mongodb.ReadPreference;
import dev.shardkit.cluster.Route;
import org.jspecify.annotations.Nullable;

/**
 * How a deployment is read.
 *
 * @param preference which members serve the documents; null for what the URI says
 * @param maxRate document bytes a second over all shards, or 0 for no limit
 * @param rangeBytes about how much of a collection one cursor reads, and so how much a retry repeats; 0 for the default
 * @param parallel how many ranges are read at once; 0 for as many as the cores and the heap suit
 */
public record ReadOptions(
        Route route, @Nullable ReadPreference preference, long maxRate, long rangeBytes, int parallel) {
    public static final ReadOptions DEFAULT = new ReadOptions(Route.AUTO, null, 0, 0, 0);

    public ReadOptions withRoute(Route route) {
        return new ReadOptions(route, preference, maxRate, rangeBytes, parallel);
    }

    public ReadOptions withPreference(@Nullable ReadPreference preference) {
        return new ReadOptions(route, preference, maxRate, rangeBytes, parallel);
    }

    public ReadOptions withMaxRate(long maxRate) {
        return new ReadOptions(route, preference, maxRate, rangeBytes, parallel);
    }

    public ReadOptions withRangeBytes(long rangeBytes) {
        return new ReadOptions(route, preference, maxRate, rangeBytes, parallel);
    }

    public ReadOptions withParallel(int parallel) {
        return new ReadOptions(route, preference, maxRate, rangeBytes, parallel);
    }
}
