package dev.shardkit.reshard.plan;

import dev.shardkit.bson.Value;
import dev.shardkit.routing.Key;
import dev.shardkit.routing.KeyReader;
import dev.shardkit.routing.RoutingTable;
import dev.shardkit.routing.ShardKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Whether new documents keep landing at one end of a key's range, and so on one shard. */
public enum Growth {
    SPREAD,
    RISING,
    FALLING,
    /** There are too few documents to tell, or their order of arrival is not known. */
    UNKNOWN;

    static final int LEAST_NEWEST = 10;
    private static final int LEAST_PEERS = 50;
    private static final int MOST_PEERS = 200;

    /** The part of the range that counts as its end, and how many of the newest documents must lie there. */
    private static final double END = 0.2;

    private static final double MOST = 0.8;

    /**
     * Ranks each of the newest documents among those of its own shard. Among all, any key that resembles the present
     * one would seem to grow, since the newest may all come from one shard.
     *
     * @param now where documents are; null if the collection is not sharded
     */
    static Growth of(ShardKey key, Sample sample, @Nullable RoutingTable now) {
        if (key.startsHashed()) {
            return SPREAD;
        }
        Map<String, List<Key>> peers =
                byShard(key, sample.drawn().stream().map(Sample.Drawn::fields).toList(), now);
        List<Double> ranks = new ArrayList<>();
        byShard(key, sample.newest(), now).forEach((shard, newest) -> {
            List<Key> others = peers.getOrDefault(shard, List.of());
            if (others.size() >= LEAST_PEERS) {
                newest.forEach(value -> ranks.add(rank(value, others)));
            }
        });
        if (ranks.size() < LEAST_NEWEST) {
            return UNKNOWN;
        }
        if (ranks.stream().filter(rank -> rank >= 1 - END).count() >= MOST * ranks.size()) {
            return RISING;
        }
        return ranks.stream().filter(rank -> rank <= END).count() >= MOST * ranks.size() ? FALLING : SPREAD;
    }

    /** From 0 for the least to 1 for the greatest. Equal values share the middle of their ranks. */
    private static double rank(Key value, List<Key> others) {
        int compared = Math.min(others.size(), MOST_PEERS);
        int halves = 0;
        for (int i = 0; i < compared; i++) {
            halves += 1 + Integer.signum(value.compareTo(others.get(i * others.size() / compared)));
        }
        return halves / (2.0 * compared);
    }

    private static Map<String, List<Key>> byShard(ShardKey key, List<Value> documents, @Nullable RoutingTable now) {
        KeyReader reader = new KeyReader(key);
        KeyReader present = new KeyReader(now == null ? key : now.key());
        Map<String, List<Key>> keys = new HashMap<>();
        for (Value document : documents) {
            Key value = reader.read(document);
            Key place = present.read(document);
            if (value != null && place != null) {
                keys.computeIfAbsent(now == null ? "" : now.owner(place), shard -> new ArrayList<>())
                        .add(value);
            }
        }
        return keys;
    }
}
