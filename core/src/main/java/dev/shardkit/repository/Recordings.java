package dev.shardkit.repository;

import dev.shardkit.catalog.Selection;
import dev.shardkit.spi.Storage;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** The recorded changes in a repository. */
public final class Recordings {
    private static final int PARALLEL_READS = 8;

    private final Storage storage;
    private final DocumentStore store;
    private final Hold hold;

    /**
     * @param all by their start
     * @param unreadable why each recording that has lost its head, or has a damaged one, cannot be used, by id
     */
    public record Found(List<Recording> all, Map<String, String> unreadable) {}

    Recordings(Storage storage, DocumentStore store, Hold hold) {
        this.storage = storage;
        this.store = store;
        this.hold = hold;
    }

    public Mono<Found> list() {
        return Mono.defer(() -> {
            Map<String, String> unreadable = Collections.synchronizedMap(new TreeMap<>());
            return storage.list(Layout.CHANGES)
                    .filter(Layout::isId)
                    .flatMap(
                            id -> begun(id).onErrorResume(ShardkitException.class, e -> {
                                unreadable.put(id, Words.message(e));
                                return Mono.empty();
                            }),
                            PARALLEL_READS)
                    .collectSortedList(Comparator.comparing(Recording::from).thenComparing(Recording::id))
                    .map(all -> new Found(all, unreadable));
        });
    }

    /** As {@link #list}, and keeps prunes away from them all. */
    public Mono<Found> held() {
        return Removing.outwait(() -> list().delayUntil(found -> hold.add(List.of(), found.all())));
    }

    /** Among others, the id of each pruned recording that one of the rest continues. */
    public Mono<Set<String>> removed() {
        return Names.in(storage, Layout.REMOVED);
    }

    /** The head is the first object to be written, so a folder with no finished object has lost nothing. Nor has a pruned one. */
    private Mono<Recording> begun(String id) {
        return head(id).onErrorResume(
                        Storage.Missing.class,
                        missing -> Names.exists(storage, Layout.tombstone(id))
                                .filter(removed -> !removed)
                                .flatMapMany(kept -> storage.list(Layout.recording(id)))
                                .filter(name -> !name.startsWith("."))
                                .next()
                                .flatMap(some -> head(id)))
                .map(Head::recording);
    }

    /** It may have grown since it was listed. */
    public Mono<Head> head(String id) {
        return store.readAll(Layout.head(id), records -> Head.decode(id, records));
    }

    /** Where a recording is, for messages. */
    public String locate(String id) {
        return storage.locate(Layout.recording(id));
    }

    /** Begins a recording. Nothing is stored before it has events, or has settled. */
    public RecordingWriter begin(
            Origin origin, Selection selection, BsonTimestamp from, @Nullable String previous, @Nullable String gap) {
        return new RecordingWriter(store, hold, origin, selection, from, previous, gap);
    }
}
