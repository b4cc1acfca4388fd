package dev.shardkit.routing;

import dev.shardkit.bson.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;

/** A bounded random sample of a collection's keys, in which a key's chance follows its document's size. */
public final class KeySample {
    private static final int SIZE = 8192;

    private final KeyReader reader;
    private final SplittableRandom random = new SplittableRandom(0);
    private List<Key> keys = new ArrayList<>();
    private long stride = 64;
    private long untilNext;

    public KeySample(ShardKey key) {
        reader = new KeyReader(key);
    }

    /** Hashes spread evenly, so a key that starts with one needs no look at the documents. */
    public static List<Key> evenHashes(ShardKey key) {
        long step = Long.divideUnsigned(-1, SIZE);
        return LongStream.range(0, SIZE)
                .mapToObj(i -> key.atHash(Long.MIN_VALUE + i * step))
                .toList();
    }

    /** Takes the key found at about every stride'th byte, at random so that no pattern in the data can line up with it. */
    public void add(Value document) {
        untilNext -= document.size();
        if (untilNext >= 0) {
            return;
        }
        Key key = reader.read(document);
        Key kept = key != null && key.makesPlainBound() ? key.detach() : null;
        while (untilNext < 0) {
            untilNext += 1 + random.nextLong(2 * stride);
            if (kept != null) {
                keys.add(kept);
            }
            if (keys.size() == 2 * SIZE) {
                thin();
            }
        }
    }

    public List<Key> keys() {
        return List.copyOf(keys);
    }

    private void thin() {
        List<Key> half = new ArrayList<>();
        for (int i = 0; i < keys.size(); i += 2) {
            half.add(keys.get(i + random.nextInt(2)));
        }
        keys = half;
        stride *= 2;
    }
}
