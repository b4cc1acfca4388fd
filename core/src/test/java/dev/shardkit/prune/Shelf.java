package dev.shardkit.prune;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.bson.Batch;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Selection;
import dev.shardkit.changes.Change;
import dev.shardkit.changes.Times;
import dev.shardkit.cluster.Route;
import dev.shardkit.cluster.Topology;
import dev.shardkit.history.History;
import dev.shardkit.history.Moment;
import dev.shardkit.history.PointInTime;
import dev.shardkit.repository.BackupWriter;
import dev.shardkit.repository.Chain;
import dev.shardkit.repository.Head;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.MemoryStore;
import dev.shardkit.repository.MemoryStore.Wire;
import dev.shardkit.repository.Origin;
import dev.shardkit.repository.Recording;
import dev.shardkit.repository.RecordingWriter;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.Segment;
import dev.shardkit.repository.StoredBackup;
import dev.shardkit.repository.StoredCollection;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A repository in memory, filled through the product's own writers with backups and recordings of made-up times. */
record Shelf(MemoryStore store) {
    static final Origin SHOP = origin("shop");
    static final Instant START = Instant.parse("2024-01-01T00:00:00Z");
    static final BsonBinary ORDERS = new BsonBinary(new UUID(0, 1));
    static final Duration MINUTE = Duration.ofMinutes(1);

    Shelf() {
        this(new MemoryStore());
        Repository.creating(store.location(), Mono::just).block();
    }

    static Origin origin(String name) {
        return new Origin(name, name + ":27017", Topology.REPLICA_SET, "7.0.0", List.of());
    }

    static BsonTimestamp hour(double hour) {
        return new BsonTimestamp((int) (START.getEpochSecond() + hour * 3600), 1);
    }

    static Retention window(int hours) {
        return new Retention(0, 0, 0, 0, Duration.ofHours(hours), ZoneOffset.UTC);
    }

    Shelf copy() {
        return new Shelf(store.copy());
    }

    <T> T open(Function<Repository, Mono<T>> work) {
        return Repository.using(store.location(), work).block();
    }

    Manifest full(double hour) {
        return full(hour, SHOP, Selection.ALL);
    }

    Manifest full(double hour, Origin origin, Selection selection) {
        return open(repository -> repository.write(
                JobListener.SILENT, writer -> commit(writer, hour(hour), origin, selection, Chain.NONE, List.of())));
    }

    /** @param dropped how many of the parent's oldest segments it no longer names */
    Manifest incremental(double hour, Manifest parent, int dropped) {
        return incremental(hour, parent, dropped, Wire.STRAIGHT).block();
    }

    Mono<Manifest> incremental(double hour, Manifest parent, int dropped, Wire wire) {
        return Repository.using(
                store.location(wire),
                repository -> repository.write(
                        JobListener.SILENT,
                        writer -> writer.buildOn(parent)
                                .then(repository.contentsOf(parent))
                                .flatMap(stored -> commit(
                                        writer,
                                        hour(hour),
                                        parent.origin(),
                                        parent.selection(),
                                        new Chain(parent.id(), parent.chain().length() + 1, List.of()),
                                        segments(stored).skip(dropped).toList()))));
    }

    /** Each backup adds two segments. */
    private static Mono<Manifest> commit(
            BackupWriter writer,
            BsonTimestamp time,
            Origin origin,
            Selection selection,
            Chain chain,
            List<Segment> inherited) {
        Definition orders =
                new Definition(new Namespace("shop", "orders"), Kind.COLLECTION, raw(doc()), List.of(), null, false);
        return Flux.fromIterable(inherited)
                .concatWith(Flux.range(0, 2).concatMap(number -> segment(writer)))
                .collectList()
                .flatMap(segments -> writer.commit(
                        origin,
                        selection,
                        time,
                        Route.AUTO,
                        chain,
                        List.of(StoredCollection.of(orders, ORDERS, segments)),
                        List.of()));
    }

    static Mono<Segment> segment(BackupWriter writer) {
        return writer.segment(Flux.just(Batch.of(List.of(doc("_id", writer.id())))));
    }

    /** One recording for each stretch between these hours, each continuing the one before. Gives their ids. */
    List<String> record(List<Change> catalog, double... hours) {
        List<String> ids = new ArrayList<>();
        for (int index = 1; index < hours.length; index++) {
            BsonTimestamp from = hour(hours[index - 1]);
            BsonTimestamp until = hour(hours[index]);
            String previous = ids.isEmpty() ? null : ids.get(ids.size() - 1);
            List<Change> changes = new ArrayList<>(List.of(event("insert", "orders", ORDERS, hours[index - 1])));
            catalog.stream()
                    .filter(change -> !Times.before(change.time(), from) && Times.before(change.time(), until))
                    .forEach(changes::add);
            List<String> before = recordings();
            open(repository -> {
                RecordingWriter writer = repository.recordings().begin(SHOP, Selection.ALL, from, previous, null);
                return writer.append(changes, until).then(writer.settle(Times.previous(until), SHOP));
            });
            recordings().stream().filter(id -> !before.contains(id)).forEach(ids::add);
        }
        return ids;
    }

    List<String> record(double... hours) {
        return record(List.of(), hours);
    }

    static Change event(String type, String collection, BsonBinary uuid, double hour, Object... more) {
        BsonDocument event = doc(
                "operationType", type,
                "clusterTime", hour(hour),
                "collectionUUID", uuid,
                "ns", doc("db", "shop", "coll", collection),
                "operationDescription", doc());
        event.putAll(doc(more));
        return new Change(raw(event));
    }

    PruneResult prune(Retention retention) {
        return prune(retention, Wire.STRAIGHT).block();
    }

    Mono<PruneResult> prune(Retention retention, Wire wire) {
        return Prune.run(PruneRequest.of(store.location(wire), retention), JobListener.SILENT);
    }

    PruneResult prune(String backup) {
        return prune(backup, Wire.STRAIGHT).block();
    }

    Mono<PruneResult> prune(String backup, Wire wire) {
        return Prune.run(PruneRequest.ofBackup(store.location(wire), backup), JobListener.SILENT);
    }

    PruneResult dryRun(Retention retention) {
        Wire readOnly = (verb, name, operation) -> {
            assertThat(verb).isIn("read", "list");
            return operation;
        };
        return Prune.run(PruneRequest.of(store.location(readOnly), retention).withDryRun(true), JobListener.SILENT)
                .block();
    }

    List<Manifest> backups() {
        return open(Repository::list).backups();
    }

    List<String> recordings() {
        return open(repository -> repository.recordings().list()).all().stream()
                .map(Recording::id)
                .toList();
    }

    boolean restorable(BsonTimestamp time) {
        return open(repository -> PointInTime.find(repository, null, new Moment(time), Selection.ALL)
                .hasElement()
                .onErrorReturn(ShardkitException.class, false));
    }

    /** Reads every file of everything that is listed, and gives the names. Nothing may be listed as unreadable. */
    Set<String> assertWhole() {
        Set<String> needed = ConcurrentHashMap.newKeySet();
        open(repository -> History.read(repository).flatMap(history -> {
            assertThat(history.listing().unreadable()).isEmpty();
            assertThat(history.recordings().unreadable()).isEmpty();
            Flux<Segment> segments = Flux.fromIterable(history.listing().backups())
                    .doOnNext(backup -> needed.addAll(
                            List.of("backups/" + backup.id(), backup.contents().name())))
                    .concatMap(repository::contentsOf)
                    .concatMap(stored -> Flux.fromStream(segments(stored)));
            Flux<Segment> pieces = Flux.fromIterable(history.recordings().all())
                    .doOnNext(recording -> needed.add("changes/" + recording.id() + "/head"))
                    .concatMap(recording -> repository.recordings().head(recording.id()))
                    .flatMapIterable(Head::pieces)
                    .map(Recording.Piece::segment);
            return Flux.concat(segments, pieces)
                    .filter(segment -> needed.add(segment.name()))
                    .concatMap(repository::read)
                    .then();
        }));
        return needed;
    }

    /** It is whole, and holds nothing else but the tombstones that explain a folder or a missing recording. */
    void assertTidy() {
        Set<String> needed = assertWhole();
        needed.add("shardkit.json");
        Stream.concat(
                        backups().stream().flatMap(backup -> backup.chain().uses().stream()),
                        open(repository -> repository.recordings().list()).all().stream()
                                .flatMap(recording -> Stream.ofNullable(recording.previous())))
                .filter(id -> !needed.contains("backups/" + id) && !needed.contains("changes/" + id + "/head"))
                .toList()
                .forEach(id -> needed.add("removed/" + id));
        assertThat(store.names("")).containsExactlyInAnyOrderElementsOf(needed);
    }

    static Stream<Segment> segments(StoredBackup backup) {
        return backup.contents().stream().flatMap(stored -> stored.segments().stream());
    }
}
