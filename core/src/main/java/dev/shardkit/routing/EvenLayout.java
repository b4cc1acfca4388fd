package dev.shardkit.routing;

import static java.util.Objects.requireNonNull;

import dev.shardkit.cluster.Shard;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Plans chunks so that each shard gets as equal a share of the data as the zones and the key's values allow. */
public final class EvenLayout {
    private final Map<String, Integer> load = new HashMap<>();
    private final List<RoutingTable.Span> spans = new ArrayList<>();

    /** A stretch of the key space, the shards that may hold it, and the sampled keys inside it. */
    private record Region(Key min, List<String> shards, List<Key> keys) {}

    private EvenLayout() {}

    /**
     * @param sample keys that stand for equal amounts of data
     * @param shards where chunks may go; among equals, the earlier get them first
     */
    public static RoutingTable plan(ShardKey key, List<Key> sample, List<ZoneRange> zones, List<Shard> shards) {
        EvenLayout layout = new EvenLayout();
        // Regions with the least choice go first, and the others then fill up what is left.
        regions(key, sample, zones, shards).stream()
                .sorted(Comparator.comparingInt(region -> region.shards().size()))
                .forEach(layout::share);
        return new RoutingTable(key, layout.spans);
    }

    private static List<Region> regions(ShardKey key, List<Key> sample, List<ZoneRange> zones, List<Shard> shards) {
        List<String> all = shards.stream().map(Shard::name).toList();
        NavigableMap<Key, Region> regions = new TreeMap<>();
        regions.put(key.min(), new Region(key.min(), all, new ArrayList<>()));
        for (ZoneRange zone : zones) {
            Key min = Key.ofBound(zone.min());
            Key max = Key.ofBound(zone.max());
            List<String> allowed = shards.stream()
                    .filter(shard -> shard.zones().contains(zone.zone()))
                    .map(Shard::name)
                    .toList();
            regions.put(min, new Region(min, allowed, new ArrayList<>()));
            if (max.compareTo(key.max()) < 0) {
                regions.putIfAbsent(max, new Region(max, all, new ArrayList<>()));
            }
        }
        sample.stream()
                .sorted()
                .filter(point -> point.compareTo(key.max()) < 0)
                .forEach(point -> requireNonNull(regions.floorEntry(point))
                        .getValue()
                        .keys()
                        .add(point));
        return List.copyOf(regions.values());
    }

    /** Hands out runs of equal keys in order. A shard takes the next run if that brings it nearer to the common level. */
    private void share(Region region) {
        List<String> shards = region.shards().stream()
                .sorted(Comparator.comparingInt(this::load))
                .toList();
        List<Key> keys = region.keys();
        int shard = 0;
        double level = level(shards, keys.size());
        spans.add(new RoutingTable.Span(region.min(), shards.get(0)));
        int start = 0;
        while (start < keys.size()) {
            int end = start;
            while (end < keys.size() && keys.get(end).compareTo(keys.get(start)) == 0) {
                end++;
            }
            if (start > 0 && shard + 1 < shards.size() && load(shards.get(shard)) + (end - start) / 2.0 > level) {
                shard++;
                level = level(shards.subList(shard, shards.size()), keys.size() - start);
                spans.add(new RoutingTable.Span(keys.get(start), shards.get(shard)));
            }
            load.merge(shards.get(shard), end - start, Integer::sum);
            start = end;
        }
    }

    /** The load that the emptiest of these shards, in ascending order, reach when {@code more} is poured over them. */
    private double level(List<String> shards, int more) {
        double total = more;
        int filled = 0;
        while (filled < shards.size() && (filled == 0 || load(shards.get(filled)) < total / filled)) {
            total += load(shards.get(filled++));
        }
        return total / filled;
    }

    private int load(String shard) {
        return load.getOrDefault(shard, 0);
    }
}
