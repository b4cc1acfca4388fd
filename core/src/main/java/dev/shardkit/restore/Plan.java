package dev.shardkit.restore;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Documents;
import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.Listed;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Sharding;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.Shard;
import dev.shardkit.history.PointInTime;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.State;
import dev.shardkit.repository.StoredBackup;
import dev.shardkit.repository.StoredCollection;
import dev.shardkit.routing.ZoneRange;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A restore as worked out from the backup and the target, before anything is changed.
 *
 * @param time up to which recorded changes are applied
 * @param shards those that may be given chunks
 * @param zoned the stored names that have zone ranges on the target, whether or not a collection has them
 * @param existing everything in the databases that it writes to
 */
record Plan(
        Manifest backup,
        @Nullable BsonTimestamp time,
        List<Mapping.Mapped> items,
        List<Shard> shards,
        Set<Namespace> zoned,
        Map<Namespace, Listed> existing,
        List<Namespace> irreplaceable,
        Accounts accounts,
        List<String> notices) {
    private static final int PARALLEL_QUERIES = 8;

    static Mono<Plan> make(Repository repository, PointInTime point, Cluster cluster, Mapping mapping) {
        StoredBackup backup = point.backup();
        List<Mapping.Mapped> items = mapping.apply(backup, cluster.topology());
        Mono<Map<Namespace, Listed>> existing = Flux.fromIterable(items)
                .map(item -> item.name().database())
                .distinct()
                .flatMap(database -> Listed.in(cluster, database), PARALLEL_QUERIES)
                .flatMapIterable(Function.identity())
                .collectMap(Listed::name);
        return Mono.zip(
                        cluster.shards(),
                        existing,
                        Accounts.compare(repository, backup, cluster, mapping),
                        databases(cluster),
                        zoned(cluster))
                .flatMap(read -> {
                    List<Shard> shards = read.getT1().stream()
                            .filter(shard -> !shard.draining())
                            .toList();
                    requireZones(items, shards);
                    TargetNames.checkCase(items, read.getT4());
                    ViewConflicts.check(items, read.getT2().values());
                    return Irreplaceable.among(items, read.getT2(), cluster)
                            .map(irreplaceable -> new Plan(
                                    backup.manifest(),
                                    point.time(),
                                    items,
                                    shards,
                                    read.getT5(),
                                    read.getT2(),
                                    irreplaceable,
                                    read.getT3(),
                                    notices(items, cluster, mapping, read.getT3())));
                });
    }

    /** A sharded cluster remembers a database that has no collection left. */
    private static Mono<List<String>> databases(Cluster cluster) {
        Mono<List<RawBsonDocument>> entries = cluster.sharded()
                ? cluster.servers().query(Query.find("config", "databases", doc()))
                : cluster.servers()
                        .run("admin", doc("listDatabases", 1, "nameOnly", true))
                        .retryWhen(Faults.retry())
                        .map(reply -> Documents.list(reply, "databases"));
        return entries.map(all -> all.stream()
                .map(entry -> Documents.text(entry, cluster.sharded() ? "_id" : "name"))
                .toList());
    }

    private static Mono<Set<Namespace>> zoned(Cluster cluster) {
        return !cluster.sharded()
                ? Mono.just(Set.of())
                : cluster.servers()
                        .query(Query.aggregate("config", "tags", doc("$group", doc("_id", "$ns"))))
                        .map(names -> names.stream()
                                .map(name -> Namespace.parse(Documents.text(name, "_id")))
                                .collect(Collectors.toSet()));
    }

    /** The same, with each collection as it is once its layers are worked out. */
    Plan on(State state) {
        Map<Namespace, StoredCollection> flat = state.backup().collections().stream()
                .collect(Collectors.toMap(StoredCollection::name, Function.identity()));
        return new Plan(
                backup,
                time,
                items.stream()
                        .map(item -> new Mapping.Mapped(
                                requireNonNull(flat.get(item.source().name())), item.target()))
                        .toList(),
                shards,
                zoned,
                existing,
                irreplaceable,
                accounts,
                notices);
    }

    boolean replaces(Mapping.Mapped item) {
        return existing.containsKey(item.name());
    }

    Set<Namespace> names() {
        return items.stream().map(Mapping.Mapped::name).collect(Collectors.toSet());
    }

    /** Equal for two runs that would leave the same result, so that one may finish what the other began. */
    long fingerprint() {
        List<BsonDocument> parts = items.stream()
                .map(item -> {
                    Sharding sharding = item.target().sharding();
                    return doc(
                            "backup",
                            backup.id(),
                            "time",
                            time,
                            "source",
                            item.source().name().toString(),
                            "target",
                            item.name().toString(),
                            "sharding",
                            sharding == null ? "" : sharding.key() + " " + sharding.zones());
                })
                .toList();
        return Tally.of(Batch.of(parts)).digest();
    }

    void requireRoom(boolean drop) {
        List<Mapping.Mapped> taken = items.stream().filter(this::replaces).toList();
        if (!drop && !taken.isEmpty()) {
            throw new ShardkitException("The target already has "
                    + Words.some(taken.stream().map(Mapping.Mapped::name).toList())
                    + ". Add --drop to replace, --rename to restore under other names, or --exclude to leave alone.");
        }
        List<Namespace> prepared = items.stream()
                .filter(item -> zoned.contains(item.target().stored()))
                .map(Mapping.Mapped::name)
                .toList();
        if (!drop && !prepared.isEmpty()) {
            throw new ShardkitException("The target already has zone ranges for " + Words.some(prepared)
                    + ". Add --drop to replace them with the backup's, or use --rename.");
        }
        if (!irreplaceable.isEmpty()) {
            throw new ShardkitException(
                    Words.some(irreplaceable)
                            + " cannot be replaced: a sharded cluster never drops what is in admin, and what is there is capped, expires, or has other options or indexes. Use --rename or --exclude.");
        }
    }

    /** Other tools take a database in the URI as the selection, and someone who expects that must not lose the others. */
    void requireMeant(String uriDatabase) {
        List<Namespace> outside = items.stream()
                .filter(this::replaces)
                .map(Mapping.Mapped::name)
                .filter(name -> !name.database().equals(uriDatabase))
                .toList();
        if (!outside.isEmpty()) {
            throw new ShardkitException("The URI names the database " + uriDatabase
                    + ", which selects nothing, and this restore would replace " + Words.some(outside)
                    + ". Say which you mean: --include " + uriDatabase + " or --include '*'.");
        }
    }

    private static void requireZones(List<Mapping.Mapped> items, List<Shard> shards) {
        Set<String> present =
                shards.stream().flatMap(shard -> shard.zones().stream()).collect(Collectors.toCollection(TreeSet::new));
        Set<String> missing = new TreeSet<>();
        Set<Namespace> needing = new TreeSet<>();
        for (Mapping.Mapped item : items) {
            item.target().zones().stream()
                    .map(ZoneRange::zone)
                    .filter(zone -> !present.contains(zone))
                    .forEach(zone -> {
                        missing.add(zone);
                        needing.add(item.name());
                    });
        }
        if (!missing.isEmpty()) {
            throw new ShardkitException("The target lacks the zones " + Words.some(missing) + ", used by "
                    + Words.some(needing) + ". Either give each to one of its shards ("
                    + Words.some(shards.stream().map(Shard::name).toList())
                    + ") with sh.addShardToZone(SHARD, ZONE), or add --skip-zones to restore without zone ranges.");
        }
    }

    private static List<String> notices(
            List<Mapping.Mapped> items, Cluster cluster, Mapping mapping, Accounts accounts) {
        List<String> notices = new ArrayList<>(accounts.notices());
        BiConsumer<Predicate<Mapping.Mapped>, String> note = (test, text) -> {
            List<Namespace> names =
                    items.stream().filter(test).map(Mapping.Mapped::name).toList();
            if (!names.isEmpty()) {
                notices.add(text + ": " + Words.some(names) + ".");
            }
        };
        note.accept(
                item -> item.target().expires(),
                "Expiry (TTL) starts once each of these is proved complete, and will then delete the documents that are past their time");
        note.accept(
                item -> item.source().definition().sharding() != null && !cluster.sharded(),
                "The target is a " + cluster.topology().label() + ", so these lose their shard keys and zones");
        note.accept(
                item -> cluster.sharded()
                        && !mapping.skipZones()
                        && item.source().definition().zones().size()
                                > item.target().zones().size(),
                "Zones are ranges of the old shard key, so these lose theirs");
        return notices;
    }
}
