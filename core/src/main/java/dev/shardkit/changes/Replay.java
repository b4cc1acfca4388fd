package dev.shardkit.changes;

import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.IdKey;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Sharding;
import dev.shardkit.support.DiskSorter;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Applies events to documents, with no server. Both are sorted by {@code _id} on disk, so each document meets its own
 * events in order, and neither unique indexes nor the order between documents come into it.
 */
public final class Replay implements AutoCloseable {
    private static final long FIRST_EVENT = 1L << 62;

    private final DiskSorter byId = new DiskSorter();
    private final DiskSorter byPlace = new DiskSorter();
    private final List<Definition> collections;
    private final Map<Integer, Set<String>> keyPaths = new HashMap<>();
    private long nextEvent = FIRST_EVENT;

    /** Takes the documents that result, one collection after another. */
    public interface Sink {
        void accept(int collection, Value document);
    }

    /** @param collections the other methods name one by its index here */
    public Replay(List<Definition> collections) {
        this.collections = collections;
    }

    /** The next write. */
    public void event(int collection, Change change) {
        Value key = requireNonNull(change.get("documentKey"));
        if (key.size() > key.id().size() + "_id".length() + 7) {
            key.fields().forEach(field -> paths(collection).add(field.name()));
        }
        byId.add(sortKey(collection, key.id(), nextEvent++), Versions.encode(change));
    }

    /**
     * A document from before the first event; from any thread.
     *
     * @param place rises with the order of a capped collection
     */
    public void document(int collection, long place, Value document) {
        byId.add(sortKey(collection, document.id(), place), document.copy());
    }

    public void finish(Sink sink) {
        Iterator<DiskSorter.Entry> entries = byId.sorted();
        DiskSorter.Entry entry = entries.hasNext() ? entries.next() : null;
        while (entry != null) {
            byte[] first = entry.key();
            int collection = IdKey.collection(first);
            Versions versions = new Versions(collections.get(collection), paths(collection));
            while (entry != null && sameId(first, entry.key())) {
                long place = ByteBuffer.wrap(entry.key()).getLong(first.length - Long.BYTES);
                if (place < FIRST_EVENT) {
                    versions.add(place, Value.document(entry.value(), 0));
                } else {
                    versions.apply(place, entry.value());
                }
                entry = entries.hasNext() ? entries.next() : null;
            }
            versions.held().forEach(held -> emit(collection, held, sink));
        }
        byPlace.sorted()
                .forEachRemaining(
                        placed -> sink.accept(IdKey.collection(placed.key()), Value.document(placed.value(), 0)));
    }

    private void emit(int collection, Versions.Held held, Sink sink) {
        if (collections.get(collection).capped()) {
            byPlace.add(
                    sortKey(collection, Value.NULL, held.place()),
                    held.document().copy());
        } else {
            sink.accept(collection, held.document());
        }
    }

    /** Every field that has been part of the collection's shard key. */
    private Set<String> paths(int collection) {
        return keyPaths.computeIfAbsent(collection, number -> {
            Sharding sharding = collections.get(number).sharding();
            return new HashSet<>(sharding == null ? List.of() : sharding.key().paths());
        });
    }

    private static byte[] sortKey(int collection, Value id, long place) {
        byte[] key = IdKey.of(collection, id);
        return ByteBuffer.allocate(key.length + Long.BYTES)
                .put(key)
                .putLong(place)
                .array();
    }

    private static boolean sameId(byte[] a, byte[] b) {
        return Arrays.equals(a, 0, a.length - Long.BYTES, b, 0, b.length - Long.BYTES);
    }

    @Override
    public void close() {
        byId.close();
        byPlace.close();
    }
}
