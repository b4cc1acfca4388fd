package dev.shardkit.routing;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.PriorityQueue;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Cuts the spans of a layout into chunks. */
public final class Splits {
    /** A stretch that no chunk may reach out of, the sampled keys in it, and how many chunks it is to become. */
    private record Stretch(List<Key> keys, int chunks) {
        double keysPerChunk() {
            return (double) keys.size() / chunks;
        }
    }

    private Splits() {}

    /**
     * Where the chunks start. There are more than asked for if the spans and zones need more, and fewer if the sample has
     * too few values.
     *
     * @param sample keys that stand for equal amounts of data
     */
    public static NavigableSet<Key> starts(RoutingTable layout, List<ZoneRange> zones, List<Key> sample, int chunks) {
        Key end = layout.key().max();
        NavigableMap<Key, List<Key>> fixed = new TreeMap<>();
        Stream.concat(
                        layout.spans().stream().map(RoutingTable.Span::min),
                        zones.stream()
                                .flatMap(zone -> Stream.of(zone.min(), zone.max()))
                                .map(Key::ofBound))
                .filter(start -> start.compareTo(end) < 0)
                .forEach(start -> fixed.put(start, new ArrayList<>()));
        sample.stream()
                .sorted()
                .filter(key -> key.compareTo(end) < 0)
                .forEach(key -> requireNonNull(fixed.floorEntry(key)).getValue().add(key));

        PriorityQueue<Stretch> stretches = new PriorityQueue<>(
                Comparator.comparingDouble(Stretch::keysPerChunk).reversed());
        fixed.values().forEach(keys -> stretches.add(new Stretch(keys, 1)));
        for (int made = fixed.size(); made < Math.min(chunks, sample.size()); made++) {
            Stretch coarsest = stretches.remove();
            stretches.add(new Stretch(coarsest.keys(), coarsest.chunks() + 1));
        }

        NavigableSet<Key> starts = new TreeSet<>(fixed.keySet());
        for (Stretch stretch : stretches) {
            for (int chunk = 1; chunk < stretch.chunks() && !stretch.keys().isEmpty(); chunk++) {
                starts.add(stretch.keys().get((int) (chunk * stretch.keysPerChunk())));
            }
        }
        return starts;
    }
}
