package dev.shardkit.bson;

import static dev.shardkit.bson.Bytes.int32;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;

/**
 * The count, size and digest of some documents. The digest is the sum of each document's XXH3-64, so it does not depend
 * on their order or on how they are split among shards, ranges and files.
 */
public record Tally(long documents, long bytes, long digest) {
    public static final Tally EMPTY = new Tally(0, 0, 0);
    private static final Hasher64 XXH3 = Hashing.xxh3_64();

    public static Tally of(Batch batch) {
        byte[] bytes = batch.bytes();
        long digest = 0;
        int at = 0;
        while (at < batch.length()) {
            int size = int32(bytes, at);
            digest += XXH3.hashBytesToLong(bytes, at, size);
            at += size;
        }
        return new Tally(batch.count(), batch.length(), digest);
    }

    public static long hash(Value value) {
        return XXH3.hashBytesToLong(value.bytes(), value.at(), value.size());
    }

    public Tally plus(Tally other) {
        return new Tally(documents + other.documents, bytes + other.bytes, digest + other.digest);
    }
}
