package dev.shardkit.reshard.plan;

import dev.shardkit.cluster.Shard;
import dev.shardkit.routing.EvenLayout;
import dev.shardkit.routing.Key;
import dev.shardkit.routing.KeySample;
import dev.shardkit.routing.RoutingTable;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.routing.Splits;
import dev.shardkit.routing.ZoneRange;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeMap;

/**
 * A new key's chunks and their shards.
 *
 * @param starts where each chunk starts
 * @param shares the part of the data that each shard gets, from 0 to 1
 * @param asServerDoes whether the server's own first chunks, equal ranges of hashes on every shard, do as well
 */
public record Spread(
        RoutingTable table,
        NavigableSet<Key> starts,
        List<ZoneRange> zones,
        Map<String, Double> shares,
        boolean asServerDoes) {
    private static final int POINTS = 8192;

    /** By how much of a fair share equal ranges of hashes may be worse than ranges that follow the sample. */
    private static final double TOLERANCE = 0.05;

    /** @param chunks how many there are to be, or 0 for as few as will do */
    static Spread plan(ShardKey key, List<Sample.Group> groups, List<ZoneRange> zones, int chunks, Present present) {
        List<Shard> all = present.destinations();
        List<Shard> shards = zones.isEmpty() && chunks > 0 && chunks < all.size() ? all.subList(0, chunks) : all;
        List<Key> points = points(groups);
        RoutingTable table = EvenLayout.plan(key, points, zones, shards);
        boolean byHashes = false;
        if (key.startsHashed()) {
            // Equal ranges suit the documents to come, so they win unless a few values plainly outweigh the rest.
            List<Key> hashes = KeySample.evenHashes(key);
            RoutingTable equal = EvenLayout.plan(key, hashes, zones, shards);
            byHashes = largest(equal, groups) <= largest(table, groups) + slack(groups, shards.size());
            if (byHashes) {
                points = hashes;
                table = equal;
            }
        }
        return new Spread(
                table,
                Splits.starts(table, zones, points, chunks),
                zones,
                shares(table, groups),
                byHashes
                        && zones.isEmpty()
                        && chunks == 0
                        && all.size() == present.shards().size());
    }

    public long chunksOn(String shard) {
        return starts.stream().filter(start -> table.owner(start).equals(shard)).count();
    }

    /** Keys that stand for equal amounts of data. */
    private static List<Key> points(List<Sample.Group> groups) {
        double step = bytes(groups) / POINTS;
        List<Key> points = new ArrayList<>();
        double passed = 0;
        for (Sample.Group group : groups) {
            passed += group.bytes();
            if (group.key().makesPlainBound()) {
                points.addAll(Collections.nCopies((int) Math.round(passed / step) - points.size(), group.key()));
            }
        }
        return points;
    }

    private static Map<String, Double> shares(RoutingTable table, List<Sample.Group> groups) {
        double all = bytes(groups);
        Map<String, Double> shares = new TreeMap<>();
        groups.forEach(group -> shares.merge(table.owner(group.key()), group.bytes() / all, Double::sum));
        return shares;
    }

    private static double largest(RoutingTable table, List<Sample.Group> groups) {
        return shares(table, groups).values().stream().reduce(0.0, Math::max);
    }

    /** The tolerance, and three times the error of a share in a sample of this size. */
    private static double slack(List<Sample.Group> groups, int shards) {
        double drawn = Math.max(1, groups.stream().mapToInt(Sample.Group::drawn).sum());
        return TOLERANCE / shards + 3 * Math.sqrt(1 / (drawn * shards));
    }

    private static double bytes(List<Sample.Group> groups) {
        return groups.stream().mapToDouble(Sample.Group::bytes).sum();
    }
}
