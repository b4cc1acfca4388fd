package dev.shardkit.support;

import java.io.Writer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;

/** Sorts more entries than memory holds, by their keys' unsigned bytes. All are added first, and then read once. */
public final class DiskSorter implements AutoCloseable {
    public static final byte[] NOTHING = new byte[0];

    private static final long HELD_BYTES = 20L << 20;
    private static final int BYTES_PER_ENTRY = 64;

    /** Each run that is being read has a buffer. */
    private static final int MOST_RUNS_AT_ONCE = 512;

    private final long capacity;
    private final Scratch scratch = new Scratch();
    private final List<Scratch.Reader> runs = new ArrayList<>();
    private List<Entry> held = new ArrayList<>();
    private long heldBytes;

    @SuppressWarnings("ArrayRecordComponent")
    public record Entry(byte[] key, byte[] value) {}

    public DiskSorter() {
        this(HELD_BYTES);
    }

    /** @param capacity about how many bytes of heap it may take */
    public DiskSorter(long capacity) {
        this.capacity = capacity;
    }

    public synchronized void add(byte[] key, byte[] value) {
        held.add(new Entry(key, value));
        heldBytes += BYTES_PER_ENTRY + key.length + value.length;
        if (heldBytes >= capacity) {
            spill(takeHeld().iterator());
        }
    }

    /** Entries with equal keys come in any order. */
    public synchronized Iterator<Entry> sorted() {
        if (runs.isEmpty()) {
            return takeHeld().iterator();
        }
        spill(takeHeld().iterator());
        while (runs.size() > MOST_RUNS_AT_ONCE) {
            spill(merge(Math.min(MOST_RUNS_AT_ONCE, runs.size() - MOST_RUNS_AT_ONCE + 1)));
        }
        return merge(runs.size());
    }

    /** Uses up the oldest runs. */
    private Iterator<Entry> merge(int count) {
        PriorityQueue<Head> heads = new PriorityQueue<>((a, b) -> Arrays.compareUnsigned(a.key, b.key));
        List<Scratch.Reader> oldest = runs.subList(0, count);
        oldest.stream().map(Head::new).filter(Head::advance).forEach(heads::add);
        oldest.clear();
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return !heads.isEmpty();
            }

            @Override
            public Entry next() {
                Head least = heads.remove();
                Entry entry = new Entry(least.key, least.run.get(least.run.getInt()));
                if (least.advance()) {
                    heads.add(least);
                }
                return entry;
            }
        };
    }

    private List<Entry> takeHeld() {
        List<Entry> taken = held;
        held = new ArrayList<>();
        heldBytes = 0;
        taken.sort((a, b) -> Arrays.compareUnsigned(a.key(), b.key()));
        return taken;
    }

    private void spill(Iterator<Entry> entries) {
        long start = scratch.length();
        try (Scratch.Writer run = scratch.new Writer()) {
            while (entries.hasNext()) {
                Entry entry = entries.next();
                run.putInt(entry.key().length);
                run.put(entry.key());
                run.putInt(entry.value().length);
                run.put(entry.value());
            }
        }
        runs.add(scratch.new Reader(start, scratch.length()));
    }

    @Override
    public void close() {
        scratch.close();
    }

    /** The next key of a run. Its value, which may be large, stays on disk until its turn. */
    private static final class Head {
        final Scratch.Reader run;
        byte[] key = NOTHING;

        Head(Scratch.Reader run) {
            this.run = run;
        }

        boolean advance() {
            if (!run.hasMore()) {
                return false;
            }
            key = run.get(run.getInt());
            return true;
        }
    }
}
