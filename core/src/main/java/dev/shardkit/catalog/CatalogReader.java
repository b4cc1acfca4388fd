package dev.shardkit.catalog;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static java.util.Objects.requireNonNull;

import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.Snapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Mono;

/** Joins what each shard and the config servers hold into one definition per collection. */
final class CatalogReader {
    private final Cluster cluster;
    private final Snapshot snapshot;
    private final Selection selection;
    private final List<String> notices = new ArrayList<>();

    CatalogReader(Cluster cluster, Snapshot snapshot, Selection selection) {
        this.cluster = cluster;
        this.snapshot = snapshot;
        this.selection = selection;
    }

    Mono<Catalog> read() {
        if (!cluster.sharded()) {
            return entries("config", "local")
                    .map(entries -> catalog(entries, copies -> Optional.of(alone(copies.get(0), List.of()))));
        }
        return Mono.zip(
                        entries("config", "local", "admin"),
                        adminEntries(),
                        ConfigState.read(snapshot, selection::matchesStored))
                .map(read -> {
                    List<Entry> entries = Stream.concat(read.getT1().stream(), read.getT2().stream())
                            .toList();
                    requireOnShards(read.getT3(), entries);
                    return catalog(entries, copies -> onShards(copies, read.getT3()));
                });
    }

    private Mono<List<Entry>> entries(String... exceptDatabases) {
        return snapshot.metadata(Query.aggregate(
                        "admin",
                        null,
                        doc("$listCatalog", doc()),
                        doc("$match", doc("db", doc("$nin", List.of(exceptDatabases))))))
                .map(entries -> entries.stream().map(Entry::ofCatalog).toList());
    }

    /** A cluster's admin database is on the config servers, which {@code $listCatalog} does not ask. */
    private Mono<List<Entry>> adminEntries() {
        return Listed.in(cluster, "admin")
                .flatMapIterable(Function.identity())
                .filter(listed -> isData(Entry.ofListing(listed, List.of())))
                .concatMap(listed -> (listed.kind() == Kind.COLLECTION
                                ? Listed.indexes(cluster, listed.name())
                                : Mono.just(List.<RawBsonDocument>of()))
                        .map(indexes -> Entry.ofListing(listed, indexes)))
                .collectList();
    }

    private boolean isData(Entry entry) {
        return entry.isData() && !selection.hides(entry.name());
    }

    private Catalog catalog(List<Entry> entries, Function<List<Entry>, Optional<SourceCollection>> join) {
        Map<Namespace, List<Entry>> byName = entries.stream()
                .filter(this::isData)
                .collect(Collectors.groupingBy(Entry::name, TreeMap::new, Collectors.toList()));
        List<SourceCollection> collections = new ArrayList<>();
        Set<Namespace> present = new TreeSet<>();
        byName.forEach((name, copies) -> {
            if (selection.matches(name)) {
                join.apply(copies).ifPresent(collection -> {
                    collections.add(collection);
                    present.add(name);
                });
            } else {
                present.add(name);
            }
        });
        for (Namespace accounts : List.of(Namespace.ROLES, Namespace.USERS)) {
            collections.add(new SourceCollection(
                    new Definition(accounts, Kind.ACCOUNTS, raw(doc()), List.of(), null, false), null, List.of()));
        }
        return new Catalog(snapshot, collections, present, notices);
    }

    private static void requireOnShards(ConfigState config, List<Entry> entries) {
        Set<List<Object>> copies = entries.stream()
                .filter(entry -> entry.uuid() != null)
                .map(entry -> List.<Object>of(entry.stored(), entry.shard(), requireNonNull(entry.uuid())))
                .collect(Collectors.toSet());
        config.tracked().forEach((stored, tracked) -> {
            for (String shard : tracked.shards()) {
                if (!copies.contains(List.of(stored, shard, tracked.uuid()))) {
                    throw new Catalog.InFlux(
                            Entry.userName(stored), "shard " + shard + " owns chunks of it but does not hold it");
                }
            }
        });
    }

    /** Copies on shards that own none of the collection are leftovers, which no router shows. */
    private Optional<SourceCollection> onShards(List<Entry> copies, ConfigState config) {
        Entry any = copies.get(0);
        if (any.shard().isEmpty()) {
            return Optional.of(alone(any, List.of()));
        }
        ConfigState.Tracked tracked = config.tracked().get(any.stored());
        if (tracked != null) {
            List<Entry> owned = copies.stream()
                    .filter(copy -> tracked.shards().contains(copy.shard()))
                    .toList();
            Definition definition =
                    owned.get(0).definition().withIndexes(commonIndexes(owned)).withSharding(tracked.sharding());
            return Optional.of(new SourceCollection(definition, tracked.uuid(), tracked.shards()));
        }
        String primary = config.primaries().get(any.stored().database());
        Optional<Entry> home =
                copies.stream().filter(copy -> copy.shard().equals(primary)).findFirst();
        if (home.map(Entry::uuid).filter(config.beingDropped()::contains).isPresent()) {
            // The primary shard drops its part last, and until then that part looks like an unsharded collection.
            throw new Catalog.InFlux(any.name(), "it is being dropped");
        }
        return home.map(entry -> alone(entry, List.of(entry.shard())));
    }

    private static SourceCollection alone(Entry entry, List<String> shards) {
        return new SourceCollection(entry.definition(), entry.uuid(), shards);
    }

    /** An index that some shard lacks is still being built or dropped, or failed there on that shard's documents. */
    private List<RawBsonDocument> commonIndexes(List<Entry> copies) {
        Map<String, Long> holders = copies.stream()
                .flatMap(copy -> copy.indexes().stream())
                .collect(Collectors.groupingBy(Definition::nameOf, TreeMap::new, Collectors.counting()));
        holders.values().removeIf(count -> count == copies.size());
        holders.forEach((index, count) ->
                notices.add("The index " + index + " of " + copies.get(0).name() + " is on only " + count + " of its "
                        + copies.size() + " shards, so it is left out."));
        return copies.get(0).indexes().stream()
                .filter(index -> !holders.containsKey(Definition.nameOf(index)))
                .toList();
    }
}
