package dev.shardkit.repository;

import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Route;
import dev.shardkit.spi.Storage;
import dev.shardkit.support.ShardkitException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Writes the segments of one backup, and then makes it exist. */
public final class BackupWriter {
    private final Storage storage;
    private final DocumentStore store;
    private final Locks locks;
    private final Instant startedAt = Instant.now().truncatedTo(ChronoUnit.MILLIS);
    private final Lease lease;
    private final String id;

    BackupWriter(Storage storage, DocumentStore store, Locks locks) {
        this.storage = storage;
        this.store = store;
        this.locks = locks;
        this.lease = locks.lease(Lock.Role.BACKUP, startedAt);
        this.id = lease.id();
    }

    Lease lease() {
        return lease;
    }

    /** Keeps prunes away from a backup and its segments; or fails with {@link Removing}, if it is too late for that. */
    public Mono<Void> buildOn(Manifest parent) {
        return locks.claim(lease, Set.of(parent.id()), parent.chain().uses());
    }

    public String id() {
        return id;
    }

    /** Stores the batches, none of them empty, as one segment; or nothing if there are none. It uses them up. */
    public Mono<Segment> segment(Flux<Batch> batches) {
        return store.writeSegment(id, batches);
    }

    /** What a rerun can go on from if this writer is killed, and what others have left for this one. */
    public Unfinished unfinished() {
        return new Unfinished(storage, store, locks, lease);
    }

    /** Fails, naming one, unless all these segments are there at their full length. */
    public Mono<Void> requirePresent(Stream<Segment> segments) {
        return store.requirePresent(segments);
    }

    /** Makes the backup exist. Segments that {@code collections} do not name, those of failed tries, are removed. */
    public Mono<Manifest> commit(
            Origin origin,
            Selection selection,
            @Nullable BsonTimestamp clusterTime,
            Route route,
            Chain chain,
            List<StoredCollection> collections,
            List<String> notices) {
        return store.write(Layout.contents(id), Contents.encode(collections)).flatMap(contents -> {
            Map<Boolean, List<Segment>> own = Stream.concat(
                            collections.stream().flatMap(stored -> stored.segments().stream()), Stream.of(contents))
                    .collect(
                            Collectors.partitioningBy(segment -> segment.owner().equals(id)));
            List<Segment> segments = requireNonNull(own.get(true));
            List<Segment> shared = requireNonNull(own.get(false));
            List<StoredCollection> data = collections.stream()
                    .filter(stored -> stored.definition().kind() != Kind.ACCOUNTS)
                    .toList();
            Manifest manifest = new Manifest(
                    id,
                    origin,
                    selection,
                    clusterTime,
                    startedAt,
                    Instant.now().truncatedTo(ChronoUnit.MILLIS),
                    route,
                    data.size(),
                    data.stream().map(StoredCollection::tally).reduce(Tally.EMPTY, Tally::plus),
                    collections.stream().anyMatch(StoredCollection::layered),
                    new Chain(
                            chain.parent(),
                            chain.length(),
                            shared.stream()
                                    .map(Segment::owner)
                                    .distinct()
                                    .sorted()
                                    .toList()),
                    segments.stream().mapToLong(Segment::size).sum(),
                    notices,
                    contents);
            Set<String> needed = segments.stream().map(Segment::name).collect(Collectors.toSet());
            Mono<Void> inherited = requireInherited(chain.parent(), shared);
            return locks.deleteData(id, needed::contains)
                    .then(Mono.defer(() -> lease.lapsed() ? lease.renew() : Mono.empty()))
                    .then(inherited)
                    .then(requirePresent(shared.stream()))
                    .then(requireIntact(needed))
                    .then(store.write(Layout.manifest(id), List.of(manifest.toBson()))
                            .then(requireIntact(needed))
                            .then(inherited)
                            .onErrorResume(error -> takeBack(error).then(Mono.error(error))))
                    .thenReturn(manifest);
        });
    }

    /** The revocation is looked for first: it goes only after the data that it is about. */
    private Mono<Void> requireIntact(Set<String> needed) {
        return locks.revoked(id)
                .flatMap(revoked -> storage.list(Layout.data(id))
                        .filter(name -> needed.contains(Layout.data(id) + "/" + name))
                        .count()
                        .filter(found -> revoked || found < needed.size()))
                .flatMap(found -> Mono.error(new Incomplete("Files of backup " + id)));
    }

    /**
     * A prune deletes a manifest before it looks for what the others need. So while the parent's is there, any prune that
     * could delete its segments has yet to see this writer's lock or manifest. If it is gone, one may have looked already.
     */
    private Mono<Void> requireInherited(@Nullable String parent, List<Segment> shared) {
        return Mono.justOrEmpty(parent)
                .flatMap(backup -> Names.exists(storage, Layout.manifest(backup)))
                .filter(there -> !there)
                .flatMap(gone -> locks.awaitPrunes().then(requirePresent(shared.stream())))
                .onErrorMap(
                        Storage.Missing.class,
                        missing -> new Incomplete("Backup " + parent + " and files that this one builds on"));
    }

    /** Once the lock has lapsed, a prune may have counted on the manifest. It then stays unless it is known to be wrong. */
    private Mono<Void> takeBack(Throwable error) {
        return (error instanceof Incomplete ? Mono.just(true) : lease.held().onErrorReturn(!lease.lapsed()))
                .filter(Boolean::booleanValue)
                .flatMap(safe -> storage.delete(Layout.manifest(id)));
    }

    private static final class Incomplete extends ShardkitException {
        Incomplete(String what) {
            super(
                    what
                            + " were removed while it ran, as happens when a job stalls for so long that another takes it for dead. Run the command again.");
        }
    }
}
