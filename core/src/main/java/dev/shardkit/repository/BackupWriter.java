package dev.shardkit.repository;

import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Route;
import dev.shardkit.spi.Storage;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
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
    private static final int PARALLEL_CHECKS = 16;

    private final Storage storage;
    private final DocumentStore store;
    private final Locks locks;
    private final Instant startedAt = Instant.now().truncatedTo(ChronoUnit.MILLIS);
    private final String id = Layout.newId(startedAt);

    BackupWriter(Storage storage, DocumentStore store, Locks locks) {
        this.storage = storage;
        this.store = store;
        this.locks = locks;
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
        return new Unfinished(storage, store, locks, id);
    }

    /** Fails, naming one, unless all these segments are there at their full length. */
    public Mono<Void> requirePresent(Stream<Segment> segments) {
        return Flux.fromIterable(segments.toList())
                .flatMap(
                        segment -> storage.size(segment.name())
                                .filter(size -> size != segment.size())
                                .flatMap(size -> Mono.error(new ShardkitException(storage.locate(segment.name())
                                        + " has " + Words.count(size, "byte") + " of " + segment.size() + "."))),
                        PARALLEL_CHECKS)
                .then();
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
        return store.write(Layout.data(id) + "/" + Layout.CONTENTS, Contents.encode(collections))
                .flatMap(contents -> {
                    Map<Boolean, List<Segment>> own = Stream.concat(
                                    collections.stream().flatMap(stored -> stored.segments().stream()),
                                    Stream.of(contents))
                            .collect(Collectors.partitioningBy(
                                    segment -> segment.owner().equals(id)));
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
                    return locks.deleteData(id, needed::contains)
                            .then(requirePresent(shared.stream()))
                            .then(requireIntact(needed))
                            .then(store.write(Layout.manifest(id), List.of(manifest.toBson()))
                                    .then(requireIntact(needed))
                                    .onErrorResume(error ->
                                            storage.delete(Layout.manifest(id)).then(Mono.error(error))))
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
                .flatMap(
                        found -> Mono.error(
                                new ShardkitException(
                                        "Files of backup " + id
                                                + " were removed while it ran, as happens when a job stalls for so long that another takes it for dead. Run the command again.")));
    }
}
