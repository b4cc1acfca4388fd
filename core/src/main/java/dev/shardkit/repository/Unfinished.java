package dev.shardkit.repository;

import dev.shardkit.bson.Documents;
import dev.shardkit.spi.Storage;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.util.List;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Saves a writer's progress, and lets it go on from that of an interrupted one. It takes copies of that one's segments,
 * so no two writers ever share an object, and it does no harm if the other turns out to be alive.
 */
public final class Unfinished {
    static final String PROGRESS = "progress";
    private static final int PARALLEL_COPIES = 8;

    private final Storage storage;
    private final DocumentStore store;
    private final Locks locks;
    private final Lease lease;
    private final String id;

    /** @param progress as it was saved, but naming this writer's copies of the segments */
    public record Interrupted(String id, List<RawBsonDocument> progress) {}

    Unfinished(Storage storage, DocumentStore store, Locks locks, Lease lease) {
        this.storage = storage;
        this.store = store;
        this.locks = locks;
        this.lease = lease;
        this.id = lease.id();
    }

    /** @param progress records, of which the first says what is being backed up. One may be a reference to a segment, or hold one in {@code segment} */
    public Mono<Void> save(List<? extends BsonDocument> progress) {
        return store.write(progressOf(id), progress).then();
    }

    /**
     * The latest interrupted backup whose first record fits, if its segments are all there. What those that fit have left is
     * removed.
     */
    public Mono<Interrupted> takeOver(Function<RawBsonDocument, Mono<Boolean>> fits, JobListener listener) {
        return locks.resumable()
                .filter(other -> !other.equals(id))
                .concatMap(other -> store.readAll(progressOf(other), records -> new Interrupted(other, records))
                        .onErrorResume(
                                ShardkitException.class,
                                damaged -> storage.delete(progressOf(other)).then(Mono.empty())))
                .filterWhen(other -> fits.apply(other.progress().get(0)))
                .collectList()
                .filter(others -> !others.isEmpty())
                .flatMap(others -> adopt(others.get(0), listener)
                        .singleOptional()
                        .delayUntil(adopted -> Flux.fromIterable(others)
                                .concatMap(other -> storage.delete(progressOf(other.id())))
                                .then(locks.sweep(JobListener.SILENT))))
                .flatMap(Mono::justOrEmpty);
    }

    private Mono<Interrupted> adopt(Interrupted other, JobListener listener) {
        return locks.read(Lock.Role.BACKUP, other.id())
                .filter(lock -> !lock.names().isEmpty())
                .flatMap(lock -> locks.claim(lease, lock.names(), lock.uses()))
                .thenMany(Flux.fromIterable(other.progress()))
                .flatMapSequential(
                        record -> record.get("segment") instanceof RawBsonDocument segment
                                ? copied(other.id(), segment).map(copy -> Documents.with(record, "segment", copy))
                                : record.containsKey("largest") ? copied(other.id(), record) : Mono.just(record),
                        PARALLEL_COPIES)
                .collectList()
                .delayUntil(this::save)
                .map(records -> new Interrupted(other.id(), records))
                .onErrorResume(
                        ShardkitException.class,
                        error -> Mono.fromRunnable(() -> listener.notice(
                                "Cannot resume the interrupted backup " + other.id() + ": " + error.getMessage())));
    }

    private Mono<RawBsonDocument> copied(String owner, RawBsonDocument reference) {
        Segment segment = Segment.of(reference);
        if (!segment.owner().equals(owner)) {
            return Mono.just(reference);
        }
        String name =
                Layout.data(id) + segment.name().substring(Layout.data(owner).length());
        return storage.copy(segment.name(), name).thenReturn(Documents.with(reference, "name", new BsonString(name)));
    }

    private static String progressOf(String writer) {
        return Layout.data(writer) + "/" + PROGRESS;
    }
}
