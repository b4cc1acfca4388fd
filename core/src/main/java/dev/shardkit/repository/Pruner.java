package dev.shardkit.repository;

import dev.shardkit.spi.Storage;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The steps by which things leave a repository. One runs at a time. It announces what it will remove and then looks again at what is
 * {@link #inUse}; it deletes manifests and heads, behind tombstones; and only then does it work out which files
 * nothing needs. So after a kill at any step, what is listed is whole, and the next one finishes the rest.
 *
 * <p>In a dry run it takes no lock, and every step that would change something does nothing.
 */
public final class Pruner {
    private final Repository repository;
    private final Storage storage;
    private final Locks locks;
    private final Lease lease;
    private final boolean dryRun;
    private final JobListener listener;

    /** The dead writers whose locks a dry run acts as if it had removed. */
    private final Set<String> overlooked = ConcurrentHashMap.newKeySet();

    /**
     * @param crashed the ids of the jobs whose remains were among it
     * @param sharedBytes of removed backups' segments that stay, because other backups name them
     */
    public record Freed(long bytes, long sharedBytes, List<String> crashed) {
        static final Freed NOTHING = new Freed(0, 0, List.of());

        public Freed plus(Freed other) {
            return new Freed(
                    bytes + other.bytes,
                    sharedBytes + other.sharedBytes,
                    Stream.concat(crashed.stream(), other.crashed.stream())
                            .distinct()
                            .sorted()
                            .toList());
        }
    }

    Pruner(Repository repository, Storage storage, Locks locks, boolean dryRun, JobListener listener) {
        this.repository = repository;
        this.storage = storage;
        this.locks = locks;
        this.lease = locks.lease(Lock.Role.PRUNE, Instant.now());
        this.dryRun = dryRun;
        this.listener = listener;
    }

    <T> Mono<T> alone(Mono<T> work) {
        Mono<Void> requireAlone = locks.prunes()
                .filter(other -> !other.id().equals(lease.id()))
                .next()
                .flatMap(other -> Mono.error(new ShardkitException("Another prune is running, with the lock "
                        + storage.locate(other.object())
                        + ". Run the command again when it has ended. If it was killed, its lock lapses at "
                        + other.expiresAt().truncatedTo(ChronoUnit.SECONDS) + ".")));
        return dryRun
                ? work
                : Mono.usingWhen(
                        Mono.just(lease),
                        held -> held.during(held.renew().then(requireAlone).then(work)),
                        Lease::drop);
    }

    /** Removes the locks of dead jobs, and the data that dead writers had not committed. */
    public Mono<Freed> sweep() {
        Mono<Void> leftovers = locks.all(Lock.Role.HOLD, Lock.Role.PRUNE)
                .filter(Lock::lapsed)
                .map(Lock::object)
                .concatWith(locks.revocations()
                        .filterWhen(id -> Names.exists(storage, Layout.lock(id)).map(locked -> !locked))
                        .doOnNext(this::overlook)
                        .map(Layout::revocation))
                .concatWith(
                        Flux.just(Layout.LOCKS, Layout.BACKUPS, Layout.REMOVED).concatMap(this::unfinished))
                .concatMap(this::delete)
                .then();
        return locks.worthless()
                .doOnNext(this::overlook)
                .concatMap(id -> Names.exists(storage, Layout.manifest(id))
                        .flatMap(committed ->
                                committed ? Mono.just(0L) : garbage().size(Layout.data(id)))
                        .delayUntil(bytes -> change(locks.revoke(id)))
                        .map(bytes -> new Freed(bytes, 0, List.of(id))))
                .reduce(Freed.NOTHING, Freed::plus)
                .delayUntil(freed -> leftovers);
    }

    public Mono<InUse> inUse() {
        return locks.all(Lock.Role.BACKUP, Lock.Role.HOLD)
                .filter(lock -> !overlooked.contains(lock.id()))
                .collectList()
                .zipWhen(
                        all -> locks.revocations()
                                .filter(id -> !overlooked.contains(id))
                                .collectList(),
                        InUse::of);
    }

    /** Tells jobs that start from now on which backups and recordings are going, in place of any that it told before. */
    public Mono<Void> announce(Collection<String> ids) {
        return change(Mono.fromRunnable(() -> lease.name(ids, List.of())).then(lease.renew()));
    }

    /** Takes a backup off the list. Its files wait for {@link #collect}. */
    public Mono<Void> removeBackup(String id) {
        return remove(id, Layout.manifest(id));
    }

    /** The same, for a recording. */
    public Mono<Void> removeRecording(String id) {
        return remove(id, Layout.head(id));
    }

    /** The backups and recordings of which a prune has left something. */
    public Mono<Set<String>> removed() {
        return Names.in(storage, Layout.REMOVED);
    }

    /**
     * Deletes the files that nothing needs.
     *
     * @param backups as they were listed before any was removed, and so are {@code recordings}
     * @param removed the ids that this prune has removed
     */
    public Mono<Freed> collect(List<Manifest> backups, Recordings.Found recordings, Set<String> removed) {
        return garbage().collect(backups, recordings, removed);
    }

    boolean dryRun() {
        return dryRun;
    }

    Mono<Void> bury(String id) {
        return change(storage.write(Layout.tombstone(id), Flux.empty()));
    }

    Mono<Void> delete(String name) {
        return change(storage.delete(name));
    }

    /** What it decided holds only while the others take it for alive. */
    Mono<Void> requireHeld() {
        return change(lease.held().filter(held -> !held).flatMap(lost -> Mono.error(lapsed())));
    }

    private Mono<Void> remove(String id, String object) {
        return bury(id).then(requireHeld()).then(delete(object));
    }

    private Mono<Void> change(Mono<Void> step) {
        return Mono.defer(() -> dryRun ? Mono.empty() : lease.lapsed() ? Mono.error(lapsed()) : step);
    }

    private void overlook(String id) {
        if (dryRun) {
            overlooked.add(id);
        }
    }

    /** The remains of writes to a top folder, by jobs that have no lock and did not begin just now. */
    private Flux<String> unfinished(String folder) {
        Instant settled = Instant.now().minus(Lease.LENGTH);
        return storage.list(folder)
                .concatMap(name -> Mono.justOrEmpty(Layout.idOfUnfinished(name))
                        .filter(id -> folder.equals(Layout.REMOVED) || !Layout.notOlder(id, Layout.newId(settled)))
                        .filterWhen(id -> storage.list(Layout.LOCKS).all(lock -> !lock.startsWith(id)))
                        .map(id -> folder + "/" + name));
    }

    private Garbage garbage() {
        return new Garbage(repository, storage, this, listener);
    }

    private static ShardkitException lapsed() {
        return new ShardkitException(
                "This prune has lost its lock, as happens when it stalls for so long that others take it for dead. Run the command again.");
    }
}
