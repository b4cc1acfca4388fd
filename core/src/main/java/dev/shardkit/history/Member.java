package dev.shardkit.history;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.FencedOptions;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.changes.Change;
import dev.shardkit.repository.StoredCollection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** One collection or view through its renames and moves, and what events make of its definition. */
final class Member {
    /** Events that leave a collection as it is. */
    private static final Set<String> HARMLESS = Set.of(
            "migrateLastChunkFromShard",
            "migrateChunkToNewShard",
            "reshardBegin",
            "reshardBlockingWrites",
            "reshardDoneCatchUp");

    /** Every UUID under which events have written to it. */
    final Set<BsonBinary> aliases = new HashSet<>();

    /** What the backup has of it; none if it was made later. */
    final @Nullable StoredCollection base;

    Definition definition;

    @Nullable
    BsonBinary uuid;

    /** The copy that {@code movePrimary} has made of it, while one of the two is still to be dropped. */
    @Nullable
    BsonBinary twin;

    /** Why it cannot be restored. */
    @Nullable
    String flaw;

    /** On how many shards each index is still being built. */
    private final Map<String, Integer> building = new HashMap<>();

    /** Those of them that some shard has given up. */
    private final Set<String> failed = new HashSet<>();

    Member(Definition definition, @Nullable BsonBinary uuid, @Nullable StoredCollection base) {
        this.definition = definition;
        this.uuid = uuid;
        this.base = base;
    }

    Namespace name() {
        return definition.name();
    }

    boolean temporary() {
        return Documents.flag(definition.options(), "temp");
    }

    /** As a backup would have it: without a cut-over's fence, and without indexes that some shard lacks. */
    StoredCollection stored() {
        Definition real = definition
                .withOptions(FencedOptions.real(definition.options()))
                .withIndexes(definition.indexes().stream()
                        .filter(index -> !building.containsKey(Definition.nameOf(index)))
                        .toList());
        return base == null ? StoredCollection.empty(real, uuid) : base.redefined(real);
    }

    /** Every shard reports its own part, so each of these can come several times. */
    void alter(Change change) {
        RawBsonDocument description = change.description();
        List<RawBsonDocument> indexes = Documents.list(description, "indexes");
        switch (change.type()) {
            case "startIndexBuild" ->
                indexes.forEach(index -> building.merge(Definition.nameOf(index), 1, Integer::sum));
            case "createIndexes" -> indexes.forEach(index -> endBuild(index, true));
            case "abortIndexBuild" -> indexes.forEach(index -> endBuild(index, false));
            case "dropIndexes" -> indexes.forEach(index -> dropIndex(Definition.nameOf(index)));
            case "modify" -> definition = Modification.apply(definition, description);
            case "shardCollection" -> definition = Rekeying.shard(definition, description);
            case "refineCollectionShardKey" -> definition = Rekeying.refine(definition, description);
            default -> {
                if (!HARMLESS.contains(change.type())) {
                    throw new Inexact(
                            "it had an event of the kind " + change.type() + ", which this release cannot replay");
                }
            }
        }
    }

    private void endBuild(RawBsonDocument index, boolean built) {
        String name = Definition.nameOf(index);
        if (!built) {
            failed.add(name);
            dropIndex(name);
        } else if (!failed.contains(name)
                && definition.indexes().stream().map(Definition::nameOf).noneMatch(name::equals)) {
            definition = definition.withIndexes(
                    Stream.concat(definition.indexes().stream(), Stream.of(Documents.detach(index)))
                            .toList());
        }
        if (building.computeIfPresent(name, (same, shards) -> shards > 1 ? shards - 1 : null) == null) {
            failed.remove(name);
        }
    }

    private void dropIndex(String name) {
        definition = definition.withIndexes(definition.indexes().stream()
                .filter(index -> !Definition.nameOf(index).equals(name))
                .toList());
    }
}
