package dev.shardkit.repository;

import com.dynatrace.hash4j.hashing.HashValue128;
import com.dynatrace.hash4j.hashing.Hasher128;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.shardkit.bson.IdKey;
import dev.shardkit.bson.Value;
import dev.shardkit.support.DiskSorter;
import dev.shardkit.support.Scratch;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Iterator;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Tells which documents a later layer replaces or an event touches. Keys are held as 112-bit hashes, each followed by
 * its layer's number, sorted in a temporary file; a filter in memory answers for nearly all that are not there.
 */
final class Mask implements AutoCloseable {
    /** In place of a layer's number. */
    static final int EVENTS = 0xffff;

    private static final Hasher128 XXH3 = Hashing.xxh3_128();
    private static final int ENTRY = 16;
    private static final int HASH = 14;
    private static final int ENTRIES_PER_BUCKET = 8;
    private static final int MOST_BUCKET_BITS = 20;

    private final DiskSorter sorter = new DiskSorter();
    private final Scratch entries = new Scratch();
    private final AtomicLong added = new AtomicLong();
    private int bucketBits;
    private long[] bucketStarts = {};

    /** Two words for each bucket. */
    private long[] filter = {};

    /** What becomes of a document. */
    enum Fate {
        KEPT,
        REPLACED,
        REPLAYED
    }

    /** From any thread, until it is sealed. */
    void add(int collection, Value id, int layer) {
        HashValue128 hash = hash(collection, id);
        sorter.add(
                ByteBuffer.allocate(ENTRY)
                        .putLong(hash.getMostSignificantBits())
                        .putLong(hash.getLeastSignificantBits())
                        .putShort(HASH, (short) layer)
                        .array(),
                DiskSorter.NOTHING);
        added.incrementAndGet();
    }

    void seal() {
        bucketBits =
                Math.min(MOST_BUCKET_BITS, Long.SIZE - Long.numberOfLeadingZeros(added.get() / ENTRIES_PER_BUCKET | 1));
        bucketStarts = new long[(1 << bucketBits) + 1];
        filter = new long[2 << bucketBits];
        if (added.get() > 0) {
            writeEntries();
        }
        sorter.close();
        Arrays.parallelPrefix(bucketStarts, Long::sum);
    }

    private void writeEntries() {
        try (Scratch.Writer file = entries.new Writer()) {
            byte[] last = DiskSorter.NOTHING;
            for (Iterator<DiskSorter.Entry> sorted = sorter.sorted(); sorted.hasNext(); ) {
                byte[] entry = sorted.next().key();
                if (!Arrays.equals(entry, last)) {
                    long high = ByteBuffer.wrap(entry).getLong();
                    filter[word(high)] |= bits(high);
                    bucketStarts[word(high) / 2 + 1] += ENTRY;
                    file.put(entry);
                    last = entry;
                }
            }
        }
    }

    /** From any thread, once it is sealed. */
    Fate fate(int collection, int layer, Value document) {
        HashValue128 hash = hash(collection, document.id());
        long high = hash.getMostSignificantBits();
        if ((filter[word(high)] & bits(high)) != bits(high)) {
            return Fate.KEPT;
        }
        int bucket = word(high) / 2;
        ByteBuffer found = ByteBuffer.allocate((int) (bucketStarts[bucket + 1] - bucketStarts[bucket]));
        entries.read(bucketStarts[bucket], found.array());
        for (int at = 0; at < found.capacity(); at += ENTRY) {
            long low = found.getLong(at + Long.BYTES);
            int of = (int) (low & EVENTS);
            if (found.getLong(at) == high
                    && low >>> Short.SIZE == hash.getLeastSignificantBits() >>> Short.SIZE
                    && of > layer) {
                return of == EVENTS ? Fate.REPLAYED : Fate.REPLACED;
            }
        }
        return Fate.KEPT;
    }

    private static HashValue128 hash(int collection, Value id) {
        return XXH3.hashBytesTo128Bits(IdKey.of(collection, id));
    }

    private int word(long hash) {
        return (int) (hash >>> (Long.SIZE - 1 - bucketBits));
    }

    private static long bits(long hash) {
        return 1L << hash | 1L << (hash >>> 6) | 1L << (hash >>> 12);
    }

    @Override
    public void close() {
        sorter.close();
        entries.close();
    }
}
