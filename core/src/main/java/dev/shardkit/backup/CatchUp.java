package dev.shardkit.backup;

import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Sharding;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.changes.Change;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.repository.BackupWriter;
import dev.shardkit.repository.Layer;
import dev.shardkit.repository.Segment;
import dev.shardkit.repository.StoredCollection;
import dev.shardkit.transfer.Fallback;
import dev.shardkit.transfer.Lookup;
import dev.shardkit.transfer.Scan;
import dev.shardkit.transfer.Size;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.BsonTimestamp;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Brings the collections that a backup holds already up to a scan's snapshot, with one more layer each. */
final class CatchUp {
    private static final int BAD_HINT = 2;

    private final Cluster cluster;
    private final Scan scan;
    private final Fallback fallback;
    private final BackupWriter writer;
    private final Progress progress;
    private final BsonTimestamp time;
    private final List<Item> items = new ArrayList<>();

    private static final class Item {
        final int number;
        final SourceCollection now;
        final Holding held;
        final List<Segment> keys = new ArrayList<>();
        final List<Segment> documents = new ArrayList<>();
        volatile boolean written;

        /** Whether it has to be read whole again. */
        volatile boolean spoilt;

        Item(int number, SourceCollection now, Holding held) {
            this.number = number;
            this.now = now;
            this.held = held;
        }

        boolean misses(Change change) {
            return change.time().compareTo(held.since()) > 0;
        }
    }

    CatchUp(Cluster cluster, Scan scan, Fallback fallback, BackupWriter writer, Progress progress) {
        this.cluster = cluster;
        this.scan = scan;
        this.fallback = fallback;
        this.writer = writer;
        this.progress = progress;
        this.time = requireNonNull(scan.catalog().snapshot().time());
        scan.catalog()
                .collections()
                .forEach(now -> progress.holding(now.name())
                        .filter(held -> held.unfinished() == null)
                        .ifPresent(held -> items.add(new Item(items.size(), now, held))));
    }

    /** One that cannot be brought up to date is dropped from the progress. */
    Mono<Void> run(Marks marks) {
        if (items.isEmpty()) {
            return Mono.empty();
        }
        return Mono.using(
                ChangedIds::new,
                changed -> marks.settle(scan.catalog().snapshot())
                        .then(gather(marks, changed))
                        .thenMany(Flux.fromIterable(items).filter(item -> item.held.loose() && !item.spoilt))
                        .flatMap(item -> gatherMigrated(item, changed), scan.parallel())
                        .thenMany(changed.slices(
                                number -> lookup(items.get(number)).idsAtOnce()))
                        .flatMap(this::readAgain, scan.parallel())
                        .thenMany(Flux.fromIterable(items))
                        .flatMap(this::finish, scan.parallel())
                        .then());
    }

    /**
     * Marks from after the snapshot are taken too, since a transaction's come later than its writes. A collection can come
     * back under its name and UUID with other documents, but not without a drop or a rename.
     */
    private Mono<Void> gather(Marks marks, ChangedIds changed) {
        Map<BsonBinary, Item> byUuid =
                items.stream().collect(Collectors.toMap(item -> requireNonNull(item.now.uuid()), item -> item));
        Map<Namespace, Item> byName = items.stream()
                .collect(Collectors.toMap(item -> item.now.definition().stored(), item -> item));
        return marks.forEach(change -> {
            if (change.isWrite()) {
                Item item = byUuid.get(change.collection());
                if (item != null && item.misses(change)) {
                    item.written = true;
                    if (!item.now.definition().capped()) {
                        changed.add(item.number, requireNonNull(change.id()));
                    }
                }
            } else if (change.type().equals("drop") || change.type().equals("rename")) {
                Marks.names(change)
                        .map(byName::get)
                        .filter(item -> item != null && item.misses(change))
                        .forEach(item -> item.spoilt = true);
            }
        });
    }

    private Mono<Void> gatherMigrated(Item item, ChangedIds changed) {
        Sharding then = item.held.stored().definition().sharding();
        Sharding now = item.now.definition().sharding();
        if (then == null || now == null || !then.key().equals(now.key())) {
            item.spoilt = then != null || now != null;
            return Mono.empty();
        }
        return fallback.unlessGone(
                item.now.name(),
                Migrations.since(
                                cluster,
                                requireNonNull(item.now.uuid()),
                                item.held.since(),
                                requireNonNull(then.layout()))
                        .switchIfEmpty(Mono.fromRunnable(() -> item.spoilt = true))
                        .flatMapIterable(Function.identity())
                        .concatMap(moved -> lookup(item)
                                .ids(now.key(), moved.min(), moved.max(), id -> changed.add(item.number, id)))
                        .then()
                        // The shard key's index has been dropped or hidden.
                        .onErrorResume(ServerError.is(BAD_HINT), error -> Mono.fromRunnable(() -> item.spoilt = true)));
    }

    private Mono<Void> readAgain(ChangedIds.Slice slice) {
        Item item = items.get(slice.collection());
        if (item.spoilt) {
            return Mono.empty();
        }
        return fallback.unlessGone(
                item.now.name(),
                lookup(item)
                        .documents(slice.ids(), writer::segment)
                        .singleOptional()
                        .zipWhen(documents -> writer.segment(Flux.just(slice.keys())))
                        .doOnNext(stored -> {
                            synchronized (item) {
                                stored.getT1().ifPresent(item.documents::add);
                                item.keys.add(stored.getT2());
                            }
                        })
                        .then());
    }

    private Mono<Void> finish(Item item) {
        Mono<Layer> layer;
        if (item.spoilt || fallback.gone().contains(item.now.name())) {
            layer = Mono.empty();
        } else if (item.written && item.now.definition().capped()) {
            layer = CappedEvents.store(cluster, item.now, item.held.since(), time, writer);
        } else {
            layer = Mono.just(new Layer(Layer.Kind.CHANGES, List.copyOf(item.keys), List.copyOf(item.documents)));
        }
        return layer.singleOptional()
                .doOnNext(found -> found.ifPresentOrElse(
                        top -> progress.put(Holding.exact(with(item, top), time)),
                        () -> progress.drop(item.now.name())))
                .then();
    }

    private StoredCollection with(Item item, Layer top) {
        List<Layer> layers = Stream.concat(
                        item.held.stored().layers().stream(),
                        Stream.of(top).filter(layer -> layer.files().findAny().isPresent()))
                .toList();
        Size size = scan.size(item.now);
        return new StoredCollection(
                item.now.definition(),
                item.now.uuid(),
                layers,
                layers.size() == 1 ? layers.get(0).tally() : new Tally(size.documents(), size.bytes(), 0));
    }

    private Lookup lookup(Item item) {
        return scan.lookup(item.now, fallback);
    }
}
