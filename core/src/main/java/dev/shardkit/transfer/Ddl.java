package dev.shardkit.transfer;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.bson.RawBuilder;
import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.BucketKeys;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Listed;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Sharding;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.cluster.Topology;
import dev.shardkit.routing.ZoneRange;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Makes a collection from its definition in two halves: before a load, as bare as it can be; after it, the rest. Every
 * step is safe to repeat.
 */
public final class Ddl {
    public static final String TTL = "expireAfterSeconds";
    /** An index with this refuses new duplicates, and may hold old ones. */
    public static final String PREPARE_UNIQUE = "prepareUnique";

    private static final BsonDocument SIMPLE = doc("locale", "simple");

    private final Cluster cluster;

    public Ddl(Cluster cluster) {
        this.cluster = cluster;
    }

    /**
     * Creates and shards it, with nothing that expires documents and no index but those that it cannot do without.
     *
     * @param load what is going to be loaded
     */
    public Mono<BsonBinary> create(Definition definition, Tally load) {
        RawBsonDocument options = Documents.without(definition.options(), TTL);
        if (overflows(definition, load)) {
            options = Documents.with(Documents.without(options, "max"), "size", new BsonInt64(load.bytes() + 4096));
        }
        Mono<?> create = createPlain(definition.withOptions(options));
        if (definition.mixedSchema()) {
            create = create.then(modify(definition, doc("timeseriesBucketsMayHaveMixedSchemaData", true)));
        }
        if (definition.kind() == Kind.TIMESERIES) {
            // The server gives a new time series an index that the original may have lost.
            create = create.then(dropIndexes(definition));
        }
        return create.then(shard(definition)).then(Listed.uuidOf(cluster, definition.stored()));
    }

    public Mono<Void> createView(Definition view) {
        return createPlain(view);
    }

    /** Spares the load the index of a hashed key, in which every insert lands at random. Chunks cannot move without it. */
    public Mono<Void> dropHashedIndex(Definition definition) {
        Sharding sharding = definition.sharding();
        return sharding != null && sharding.key().hashed() ? dropIndexes(definition) : Mono.empty();
    }

    private Mono<Void> createPlain(Definition definition) {
        Namespace name = definition.name();
        RawBuilder command =
                new RawBuilder().putAll(doc("create", name.collection())).putAll(definition.options());
        definition.indexes().stream()
                .filter(index -> isIdIndex(index) && Documents.number(index, "v") != 2)
                .forEach(index -> command.put("idIndex", index));
        return cluster.servers().write(name.database(), command.build()).then();
    }

    /** Builds the indexes, all in one pass over the documents, starts their expiry, and gives the zones their ranges. */
    public Mono<Void> complete(Definition definition, Tally load) {
        Optional<RawBsonDocument> early = earlyIndex(definition);
        List<BsonDocument> changes = new ArrayList<>();
        for (String option : List.of(TTL, PREPARE_UNIQUE)) {
            early.filter(index -> index.containsKey(option))
                    .ifPresent(index -> changes.add(
                            doc("index", doc("name", Definition.nameOf(index), option, index.get(option)))));
        }
        if (Definition.expires(definition.options())) {
            changes.add(doc(TTL, definition.options().get(TTL)));
        }
        if (overflows(definition, load)) {
            changes.add(doc(
                    "cappedSize",
                    definition.options().get("size"),
                    "cappedMax",
                    definition.options().get("max")));
        }
        return createIndexes(
                        definition,
                        definition.indexes().stream()
                                .filter(index -> !early.equals(Optional.of(index)))
                                .toList())
                .thenMany(Flux.fromIterable(changes).concatMap(change -> modify(definition, change)))
                .then(addZones(definition.stored(), zonesComeFirst(definition) ? List.of() : definition.zones()));
    }

    /** Removes whatever has this name. A cluster cannot drop what is in its admin database, so that is emptied instead. */
    public Mono<Void> drop(Namespace name) {
        if (!permanent(name)) {
            return cluster.servers()
                    .write(name.database(), doc("drop", name.collection()))
                    .then();
        }
        return Listed.find(cluster, name)
                .filter(found ->
                        found.filter(listed -> listed.kind() == Kind.COLLECTION).isPresent())
                .flatMap(found -> cluster.servers()
                        .write(
                                name.database(),
                                doc("delete", name.collection(), "deletes", List.of(doc("q", doc(), "limit", 0)))))
                .then();
    }

    /** Whether what has this name can be neither dropped nor renamed. */
    public boolean permanent(Namespace name) {
        return cluster.sharded() && name.database().equals("admin");
    }

    /** Gives a range of keys to a zone, or with no zone takes it back. */
    public Mono<Void> assignZone(Namespace stored, ZoneRange range, @Nullable String zone) {
        // The command refuses a write concern, and always waits for a majority.
        return cluster.servers()
                .run(
                        "admin",
                        doc(
                                "updateZoneKeyRange",
                                stored.toString(),
                                "min",
                                range.min(),
                                "max",
                                range.max(),
                                "zone",
                                zone == null ? BsonNull.VALUE : zone))
                .retryWhen(Faults.retry())
                .then();
    }

    public Mono<Void> addZones(Namespace stored, List<ZoneRange> zones) {
        return Flux.fromIterable(zones)
                .concatMap(range -> assignZone(stored, range, range.zone()))
                .then();
    }

    /** A capped collection holds more than its limits after they are lowered or its documents grow, until the next insert. */
    private static boolean overflows(Definition definition, Tally load) {
        long max = Documents.number(definition.options(), "max");
        return definition.capped()
                && (load.bytes() > Documents.number(definition.options(), "size")
                        || (max > 0 && load.documents() > max));
    }

    /** The index of a ranged shard key has to be there from the start. That of a hashed key can come with the others. */
    private static Optional<RawBsonDocument> earlyIndex(Definition definition) {
        Sharding sharding = definition.sharding();
        return sharding == null || sharding.key().hashed() ? Optional.empty() : definition.shardKeyIndex();
    }

    /** Once a time series is sharded by a key without its time field, the server refuses every zone range for it. */
    private static boolean zonesComeFirst(Definition definition) {
        return definition.kind() == Kind.TIMESERIES;
    }

    private Mono<Void> shard(Definition definition) {
        Sharding sharding = definition.sharding();
        if (sharding == null) {
            return Mono.empty();
        }
        List<RawBsonDocument> early =
                earlyIndex(definition).map(index -> Documents.without(index, TTL, PREPARE_UNIQUE)).stream()
                        .toList();
        return createIndexes(definition, early)
                .then(addZones(definition.stored(), zonesComeFirst(definition) ? definition.zones() : List.of()))
                .then(cluster.servers()
                        .write(
                                "admin",
                                doc(
                                        "shardCollection", definition.name().toString(),
                                        "key",
                                                BucketKeys.asUsersWriteIt(definition, sharding.key())
                                                        .pattern(),
                                        "unique", sharding.unique(),
                                        "collation", definition.options().containsKey("collation") ? SIMPLE : null)))
                .then();
    }

    private Mono<Void> dropIndexes(Definition definition) {
        Namespace stored = definition.stored();
        return Listed.indexes(cluster, stored)
                .flatMapIterable(Function.identity())
                .filter(index -> !isIdIndex(index) && !index.containsKey("clustered"))
                .map(Definition::nameOf)
                .concatMap(name -> dropIndex(stored, name))
                .then();
    }

    public Mono<Void> dropIndex(Namespace stored, String index) {
        return cluster.servers()
                .write(stored.database(), doc("dropIndexes", stored.collection(), "index", index))
                .onErrorComplete(ServerError.is(ServerError.INDEX_NOT_FOUND))
                .then();
    }

    private Mono<Void> createIndexes(Definition definition, List<RawBsonDocument> indexes) {
        return createIndexes(definition, null, indexes);
    }

    /** @param uuid if given, the collection must exist and have it */
    public Mono<Void> createIndexes(Definition definition, @Nullable BsonBinary uuid, List<RawBsonDocument> indexes) {
        // The server lists no collation for a simple one, and would give such an index the collection's.
        boolean collated = definition.options().containsKey("collation");
        List<RawBsonDocument> specs = indexes.stream()
                .filter(index -> !isIdIndex(index))
                .map(index -> collated && !index.containsKey("collation")
                        ? Documents.with(index, "collation", SIMPLE)
                        : index)
                .toList();
        if (specs.isEmpty()) {
            return Mono.empty();
        }
        Namespace stored = definition.stored();
        return cluster.servers()
                .write(
                        stored.database(),
                        doc(
                                "createIndexes",
                                stored.collection(),
                                "collectionUUID",
                                uuid,
                                "indexes",
                                specs,
                                "ignoreUnknownIndexOptions",
                                true,
                                "commitQuorum",
                                cluster.topology() == Topology.STANDALONE ? null : "majority"))
                .then();
    }

    private Mono<Void> modify(Definition definition, BsonDocument change) {
        return modify(definition.name(), null, change);
    }

    /** @param uuid if given, the collection must have it */
    public Mono<Void> modify(Namespace name, @Nullable BsonBinary uuid, BsonDocument change) {
        return cluster.servers()
                .write(
                        name.database(),
                        new RawBuilder()
                                .putAll(doc("collMod", name.collection(), "collectionUUID", uuid))
                                .putAll(change)
                                .build())
                .then();
    }

    /** A compare-and-swap on both UUIDs, tried once. With no {@code replaced}, the new name must be free. */
    public Mono<Void> rename(Namespace from, BsonBinary uuid, Namespace to, @Nullable BsonBinary replaced) {
        return cluster.servers()
                .writeOnce(
                        "admin",
                        doc(
                                "renameCollection",
                                from.toString(),
                                "to",
                                to.toString(),
                                "collectionUUID",
                                uuid,
                                "dropTarget",
                                replaced == null ? BsonBoolean.FALSE : replaced))
                .then();
    }

    private static boolean isIdIndex(RawBsonDocument index) {
        return Definition.nameOf(index).equals(Definition.ID_INDEX);
    }
}
