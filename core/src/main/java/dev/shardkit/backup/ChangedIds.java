package dev.shardkit.backup;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.BatchBuilder;
import dev.shardkit.bson.IdKey;
import dev.shardkit.bson.RawBuilder;
import dev.shardkit.bson.Value;
import dev.shardkit.support.DiskSorter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.SynchronousSink;
import reactor.core.scheduler.Schedulers;

/** The {@code _id}s to read again, of any number of collections, in a temporary file once there are many. */
final class ChangedIds implements AutoCloseable {
    private static final int SLICE_BYTES = 2 << 20;

    private final DiskSorter sorter = new DiskSorter();

    /** @param keys documents that hold just an {@code _id} */
    record Slice(int collection, Batch keys) {
        List<Value> ids() {
            List<Value> ids = new ArrayList<>(keys.count());
            keys.forEach(key -> ids.add(key.id()));
            return ids;
        }
    }

    /** From any thread. */
    void add(int collection, Value id) {
        sorter.add(
                IdKey.of(collection, id),
                Value.of(new RawBuilder(id.size() + 16).put("_id", id).build()).copy());
    }

    /**
     * Each {@code _id} once, near its neighbours in the index.
     *
     * @param most how many a slice of a collection may have
     */
    Flux<Slice> slices(IntUnaryOperator most) {
        return Flux.<Slice, Cutter>generate(() -> new Cutter(sorter.sorted(), most), Cutter::cut)
                .subscribeOn(Schedulers.boundedElastic());
    }

    private static final class Cutter {
        private final Iterator<DiskSorter.Entry> entries;
        private final IntUnaryOperator most;
        private DiskSorter.@Nullable Entry next;

        Cutter(Iterator<DiskSorter.Entry> entries, IntUnaryOperator most) {
            this.entries = entries;
            this.most = most;
            this.next = entries.hasNext() ? entries.next() : null;
        }

        Cutter cut(SynchronousSink<Slice> sink) {
            if (next == null) {
                sink.complete();
                return this;
            }
            int collection = IdKey.collection(next.key());
            int limit = most.applyAsInt(collection);
            BatchBuilder keys = new BatchBuilder();
            while (next != null
                    && IdKey.collection(next.key()) == collection
                    && keys.count() < limit
                    && keys.length() < SLICE_BYTES) {
                byte[] taken = next.key();
                keys.add(Value.document(next.value(), 0));
                while (next != null && Arrays.equals(taken, next.key())) {
                    next = entries.hasNext() ? entries.next() : null;
                }
            }
            sink.next(new Slice(collection, keys.take()));
            return this;
        }
    }

    @Override
    public void close() {
        sorter.close();
    }
}
