package dev.shardkit.repository;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.BatchBuilder;
import dev.shardkit.bson.Tally;
import dev.shardkit.bson.Value;
import dev.shardkit.changes.Replay;
import dev.shardkit.support.Blocking;
import dev.shardkit.support.Scratch;
import dev.shardkit.support.ShardkitException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import reactor.core.publisher.Flux;

/** Keeps the documents that a replay gives in a temporary file, and serves them as segments. */
final class Replayed implements Replay.Sink, AutoCloseable {
    private static final int BATCH_BYTES = 1 << 20;
    private static final int BATCHES_PER_SEGMENT = 16;

    private final Scratch file = new Scratch();
    private final BatchBuilder open = new BatchBuilder();
    private final Map<Integer, List<Written>> written = new HashMap<>();
    private int current;

    private record Written(long position, int largest, Tally tally) {}

    @Override
    public void accept(int collection, Value document) {
        if (collection != current || open.length() + document.size() > BATCH_BYTES) {
            flush();
            current = collection;
        }
        open.add(document);
    }

    void flush() {
        Batch batch = open.take();
        if (batch.count() > 0) {
            written.computeIfAbsent(current, none -> new ArrayList<>())
                    .add(new Written(file.append(batch.bytes(), 0, batch.length()), batch.largest(), Tally.of(batch)));
        }
    }

    List<State.View> of(int collection) {
        List<Written> all = written.getOrDefault(collection, List.of());
        List<State.View> views = new ArrayList<>();
        for (int start = 0; start < all.size(); start += BATCHES_PER_SEGMENT) {
            List<Written> part = all.subList(start, Math.min(all.size(), start + BATCHES_PER_SEGMENT));
            Segment segment = new Segment(
                    "replayed/" + collection + "/" + start,
                    0,
                    part.stream().mapToInt(Written::largest).max().orElse(0),
                    part.stream().map(Written::tally).reduce(Tally.EMPTY, Tally::plus));
            views.add(new State.View(
                    segment, Flux.fromIterable(part).concatMap(batch -> Blocking.call(() -> read(batch)), 0)));
        }
        return views;
    }

    private Batch read(Written written) {
        byte[] bytes = new byte[(int) written.tally().bytes()];
        file.read(written.position(), bytes);
        Batch batch = new Batch(bytes, bytes.length, (int) written.tally().documents());
        if (!Tally.of(batch).equals(written.tally())) {
            throw new ShardkitException(
                    "A temporary file did not give back what was written to it. Check the disk, or name another folder in TMPDIR.");
        }
        return batch;
    }

    @Override
    public void close() {
        file.close();
    }
}
