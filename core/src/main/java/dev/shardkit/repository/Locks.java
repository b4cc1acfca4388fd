package dev.shardkit.repository;

import dev.shardkit.spi.Storage;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Waits;
import dev.shardkit.support.Words;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Each job holds a lock of its own, so several can work at once. A writer's lock says whose uncommitted data must be left
 * alone; when its owner has died, the next writer or prune removes that data.
 */
final class Locks {
    private static final Duration RESUMABLE = Duration.ofDays(1);
    private static final Duration PRUNE_POLL = Duration.ofMillis(250);
    private static final int PARALLEL_DELETES = 8;

    private final Storage storage;
    private final DocumentStore store;

    Locks(Storage storage, DocumentStore store) {
        this.storage = storage;
        this.store = store;
    }

    /** A lock under a new id, which is not written yet. */
    Lease lease(Lock.Role role, Instant now) {
        return new Lease(storage, store, role, Layout.newId(now));
    }

    /** Runs a backup's writer. */
    <T> Mono<T> holding(Lease lease, Mono<T> work) {
        // What cannot be cleaned up now keeps its lock, and so falls to the next writer.
        return Mono.usingWhen(
                lease.renew().thenReturn(lease),
                held -> held.during(work),
                held -> release(held.id()).onErrorComplete());
    }

    /** Whether someone has taken this writer for dead. */
    Mono<Boolean> revoked(String id) {
        return revocations()
                .hasElement(id)
                .flatMap(revoked -> revoked ? Mono.just(true) : Names.exists(storage, Layout.tombstone(id)));
    }

    Flux<String> revocations() {
        return storage.list(Layout.LOCKS).flatMap(name -> Mono.justOrEmpty(Layout.idBefore(Layout.REVOKED, name)));
    }

    /** Fails if one cannot be read, since it may then name anything. */
    Flux<Lock> all(Lock.Role... roles) {
        return storage.list(Layout.LOCKS)
                .concatMap(name -> Flux.fromArray(roles)
                        .concatMap(role -> Mono.justOrEmpty(role.idIn(name)).flatMap(id -> read(role, id))));
    }

    /** Those of the prunes that are running. */
    Flux<Lock> prunes() {
        return all(Lock.Role.PRUNE).filter(lock -> !lock.lapsed());
    }

    /** Waits for the prunes that are running now. Later ones see what the caller has written by now. */
    Mono<Void> awaitPrunes() {
        return prunes().concatMap(prune -> Waits.until(
                        read(prune.role(), prune.id()).map(Lock::lapsed).defaultIfEmpty(true), PRUNE_POLL))
                .then();
    }

    /**
     * Fails with {@link Removing} unless these backups and recordings will stay, given that the caller's lock names them
     * already. A prune writes what it is about to remove before it reads the other locks, so one of the two sees the other.
     */
    Mono<Void> requireStaying(Collection<String> backups, Collection<String> recordings) {
        Flux<String> doomed = prunes().flatMapIterable(prune -> Stream.concat(backups.stream(), recordings.stream())
                .filter(prune.names()::contains)
                .toList());
        Flux<String> goneBackups = Flux.fromIterable(backups).filterWhen(id -> missing(Layout.manifest(id)));
        Flux<String> goneRecordings = Mono.just(recordings)
                .filter(some -> !some.isEmpty())
                .flatMap(some -> Names.in(storage, Layout.REMOVED))
                .flatMapMany(removed -> Names.in(storage, Layout.CHANGES)
                        .flatMapMany(present -> Flux.fromIterable(recordings)
                                .filter(id -> removed.contains(id) || !present.contains(id))
                                .filterWhen(id -> missing(Layout.head(id)))));
        return Flux.concat(doomed, goneBackups, goneRecordings)
                .next()
                .flatMap(id -> Mono.error(new Removing(backups.contains(id) ? "backup" : "recording", id)));
    }

    /** Names a parent in a writer's lock; or nothing, if that fails. */
    Mono<Void> claim(Lease writer, Set<String> parents, Collection<String> uses) {
        return Mono.fromRunnable(() -> writer.name(parents, uses))
                .then(writer.renew())
                .then(requireStaying(parents, List.of()))
                .doOnError(error -> writer.name(List.of(), List.of()));
    }

    /** Removes what dead writers left, unless a rerun may yet go on from it. */
    Mono<Void> sweep(JobListener listener) {
        return worthless()
                .concatMap(id -> revoke(id)
                        .doOnSuccess(done -> listener.notice("Cleaned up after the interrupted backup " + id + ".")))
                .then();
    }

    /** The writers that are taken for dead, and that no rerun will go on from. */
    Flux<String> worthless() {
        return storage.list(Layout.LOCKS).filter(Layout::isId).filterWhen(this::worthless);
    }

    /**
     * The revocation is written before looking for the manifest, and a writer looks for the revocation after writing its
     * manifest; so if the writer was only slow, one of the two sees the other.
     */
    Mono<Void> revoke(String id) {
        return storage.write(Layout.revocation(id), Flux.empty())
                // Another writer has finished the same sweep just now.
                .onErrorComplete(Storage.Missing.class)
                .then(release(id));
    }

    /** The writers that have saved their progress and may be dead, newest first. */
    Flux<String> resumable() {
        return storage.list(Layout.LOCKS)
                .filter(Layout::isId)
                .sort(Comparator.reverseOrder())
                .filterWhen(id -> test(id, lock -> !lock.owner().knownAlive()))
                .filterWhen(id -> hasProgress(id).onErrorReturn(ShardkitException.class, false));
    }

    /** Nothing if it is gone. */
    Mono<Lock> read(Lock.Role role, String id) {
        return store.readOne(role.object(id), stored -> Lock.of(role, id, stored))
                .onErrorComplete(Storage.Missing.class)
                .onErrorMap(
                        ShardkitException.class,
                        error -> new ShardkitException(
                                Words.message(error).replace(Damage.ADVICE, "")
                                        + " It is the lock of a job that may be running. If none is, delete it.",
                                error));
    }

    /** Deletes the objects in a backup's folder that are not to be kept. */
    Mono<Void> deleteData(String id, Predicate<String> keep) {
        return storage.list(Layout.data(id))
                .map(name -> Layout.data(id) + "/" + name)
                .filter(keep.negate())
                .flatMap(storage::delete, PARALLEL_DELETES)
                .then();
    }

    /** A backup that was committed and then pruned has no manifest either, and later ones may need its segments. */
    private Mono<Void> release(String id) {
        return Flux.just(Layout.manifest(id), Layout.tombstone(id))
                .concatMap(name -> Names.exists(storage, name))
                .hasElement(true)
                .flatMap(committed -> committed ? Mono.empty() : discard(id))
                .then(deleteUnfinished(Layout.BACKUPS, id))
                .then(deleteUnfinished(Layout.LOCKS, id))
                .then(storage.delete(Layout.lock(id)))
                .then(storage.delete(Layout.revocation(id)));
    }

    /** The last delete removes the folder if failed writes have left it empty. */
    private Mono<Void> discard(String id) {
        return deleteData(id, name -> false).then(storage.delete(Layout.contents(id)));
    }

    /** The remains of a manifest or lock that its writer died in the middle of. */
    private Mono<Void> deleteUnfinished(String folder, String id) {
        return storage.list(folder)
                .filter(name -> name.startsWith("." + id))
                .concatMap(name -> storage.delete(folder + "/" + name))
                .then();
    }

    private Mono<Boolean> worthless(String id) {
        return hasProgress(id)
                .flatMap(resumable -> test(
                        id,
                        lock -> resumable ? lock.expiresAt().plus(RESUMABLE).isBefore(Instant.now()) : lock.lapsed()))
                .onErrorReturn(ShardkitException.class, false);
    }

    private Mono<Boolean> hasProgress(String id) {
        return Names.exists(storage, Layout.data(id) + "/" + Unfinished.PROGRESS);
    }

    private Mono<Boolean> missing(String name) {
        return Names.exists(storage, name).map(there -> !there);
    }

    /** False if the writer's lock cannot be read. */
    private Mono<Boolean> test(String id, Predicate<Lock> test) {
        return read(Lock.Role.BACKUP, id)
                .map(test::test)
                .defaultIfEmpty(false)
                .onErrorReturn(ShardkitException.class, false);
    }
}
