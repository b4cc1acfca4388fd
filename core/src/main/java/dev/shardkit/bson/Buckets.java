package dev.shardkit.bson;

import java.util.Arrays;
import java.util.stream.IntStream;

/** Digests of documents, summed apart by a hash of their {@code _id}, to narrow down where two sets differ. */
public final class Buckets {
    public static final int COUNT = 1 << 16;

    private final long[] sums = new long[COUNT];

    public static int of(Value document) {
        return (int) Tally.hash(document.id()) & (COUNT - 1);
    }

    /** For one thread at a time. */
    public void add(Value document) {
        sums[of(document)] += Tally.hash(document);
    }

    /** For any number of threads. */
    public synchronized void addAll(Buckets other) {
        Arrays.setAll(sums, bucket -> sums[bucket] + other.sums[bucket]);
    }

    public IntStream differences(Buckets other) {
        return IntStream.range(0, COUNT).filter(bucket -> sums[bucket] != other.sums[bucket]);
    }
}
