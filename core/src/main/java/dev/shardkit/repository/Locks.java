package dev.shardkit.repository;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.spi.Storage;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.Owner;
import dev.shardkit.support.ShardkitException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Each writer holds a lock of its own, so several can work at once. A lock says whose uncommitted data must be left
 * alone; when its owner has died, the next writer removes that data.
 */
final class Locks {
    private static final Duration LEASE = Duration.ofMinutes(15);
    private static final Duration RENEWAL = Duration.ofMinutes(1);
    private static final Duration RESUMABLE = Duration.ofDays(1);
    private static final int PARALLEL_DELETES = 8;

    private final Storage storage;
    private final DocumentStore store;

    Locks(Storage storage, DocumentStore store) {
        this.storage = storage;
        this.store = store;
    }

    <T> Mono<T> holding(String id, Mono<T> work) {
        Mono<T> renewing = Flux.interval(RENEWAL)
                .onBackpressureDrop()
                .concatMap(tick -> renew(id).onErrorComplete(), 0)
                .then(Mono.never());
        // What cannot be cleaned up now keeps its lock, and so falls to the next writer.
        return Mono.usingWhen(
                renew(id),
                held -> Mono.firstWithSignal(work, renewing),
                held -> release(id).onErrorComplete());
    }

    /** Whether someone has taken this writer for dead. */
    Mono<Boolean> revoked(String id) {
        return storage.list(Layout.LOCKS).any(name -> (Layout.LOCKS + "/" + name).equals(Layout.revocation(id)));
    }

    /**
     * Removes what dead writers left, unless a rerun may yet go on from it. The revocation is written before looking for the manifest, and a writer looks for
     * the revocation after writing its manifest; so if the writer was only slow, one of the two sees the other.
     */
    Mono<Void> sweep(JobListener listener) {
        return storage.list(Layout.LOCKS)
                .filter(Layout::isId)
                .filterWhen(this::worthless)
                .concatMap(id -> storage.write(Layout.revocation(id), Flux.empty())
                        // Another writer has finished the same sweep just now.
                        .onErrorComplete(Storage.Missing.class)
                        .then(release(id))
                        .doOnSuccess(done -> listener.notice("Cleaned up after the interrupted backup " + id + ".")))
                .then();
    }

    /** The writers that have saved their progress and may be dead, newest first. */
    Flux<String> resumable() {
        return storage.list(Layout.LOCKS)
                .filter(Layout::isId)
                .sort(Comparator.reverseOrder())
                .filterWhen(id -> test(id, lock -> !lock.owner().knownAlive()))
                .filterWhen(this::hasProgress);
    }

    /** Deletes the objects in a backup's folder that are not to be kept. */
    Mono<Void> deleteData(String id, Predicate<String> keep) {
        return storage.list(Layout.data(id))
                .map(name -> Layout.data(id) + "/" + name)
                .filter(keep.negate())
                .flatMap(storage::delete, PARALLEL_DELETES)
                .then();
    }

    private Mono<Void> release(String id) {
        return storage.list(Layout.BACKUPS)
                .hasElement(id)
                .flatMap(committed -> committed ? Mono.empty() : discard(id))
                .then(deleteUnfinished(Layout.BACKUPS, id))
                .then(deleteUnfinished(Layout.LOCKS, id))
                .then(storage.delete(Layout.lock(id)))
                .then(storage.delete(Layout.revocation(id)));
    }

    /** The last delete removes the folder if failed writes have left it empty. */
    private Mono<Void> discard(String id) {
        return deleteData(id, name -> false).then(storage.delete(Layout.data(id) + "/" + Layout.CONTENTS));
    }

    /** The remains of a manifest or lock that its writer died in the middle of. */
    private Mono<Void> deleteUnfinished(String folder, String id) {
        return storage.list(folder)
                .filter(name -> name.startsWith("." + id))
                .concatMap(name -> storage.delete(folder + "/" + name))
                .then();
    }

    private Mono<Segment> renew(String id) {
        Owner self = Owner.self();
        return Mono.defer(() -> store.write(
                Layout.lock(id),
                List.of(doc(
                        "machine",
                        self.machine(),
                        "pid",
                        self.pid(),
                        "expiresAt",
                        Instant.now().plus(LEASE)))));
    }

    private Mono<Boolean> worthless(String id) {
        return hasProgress(id)
                .flatMap(resumable -> test(
                        id,
                        lock -> resumable
                                ? lock.expiresAt().plus(RESUMABLE).isBefore(Instant.now())
                                : lock.owner().knownDead() || lock.expiresAt().isBefore(Instant.now())));
    }

    private Mono<Boolean> hasProgress(String id) {
        return storage.size(Layout.data(id) + "/" + Unfinished.PROGRESS)
                .hasElement()
                .onErrorReturn(ShardkitException.class, false);
    }

    private record Lock(Owner owner, Instant expiresAt) {}

    /** False if the lock cannot be read. */
    private Mono<Boolean> test(String id, Predicate<Lock> test) {
        return store.readOne(
                        Layout.lock(id),
                        lock -> test.test(new Lock(
                                new Owner(Documents.text(lock, "machine"), Documents.number(lock, "pid")),
                                Instant.ofEpochMilli(
                                        lock.getDateTime("expiresAt").getValue()))))
                .onErrorReturn(ShardkitException.class, false);
    }
}
