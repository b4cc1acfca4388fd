package dev.shardkit.catalog;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;

import dev.shardkit.bson.Documents;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.support.ShardkitException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.RawBsonDocument;

/** What a definition becomes under another shard key. */
public final class KeyChange {
    private static final ShardKey BY_ID = ShardKey.parse("_id");

    private KeyChange() {}

    /**
     * Zones were ranges of the old key, so they go. Every index stays, and the key gets its own if none can serve it.
     *
     * @param multikey the names of the indexes that are known to hold arrays
     * @throws ShardkitException if the collection cannot have this key
     */
    public static Definition apply(Definition definition, ShardKey key, Set<String> multikey) {
        List<String> obstacles = obstacles(definition, key, multikey);
        if (!obstacles.isEmpty()) {
            throw new ShardkitException(
                    definition.name() + " cannot be sharded by " + key + ". " + String.join(" ", obstacles));
        }
        if (has(definition, key)) {
            return definition;
        }
        Definition sharded = sharded(definition, key);
        if (isServed(definition, key, multikey)) {
            return sharded;
        }
        RawBsonDocument index = raw(doc("v", 2, "key", indexKey(definition, key), "name", indexName(definition, key)));
        return sharded.withIndexes(
                Stream.concat(definition.indexes().stream(), Stream.of(index)).toList());
    }

    /** Each reason why the collection cannot have this key, with the way out. */
    public static List<String> obstacles(Definition definition, ShardKey key, Set<String> multikey) {
        if (definition.capped()) {
            return List.of("It is capped, and a capped collection cannot be sharded.");
        }
        if (has(definition, key)) {
            return List.of();
        }
        List<String> obstacles = new ArrayList<>();
        if (key.equals(BY_ID) && definition.options().containsKey("collation")) {
            obstacles.add(
                    "Its _id index has the collection's collation, and a shard key needs an index without one. Hash _id, or add a second field to the key.");
        }
        for (RawBsonDocument index : definition.indexes()) {
            whyUnenforceable(index, key)
                    .ifPresent(why -> obstacles.add(
                            "No shard could enforce its unique index " + Definition.nameOf(index) + ", which " + why));
            if (isHiddenTwin(index, indexKey(definition, key)) && !isServed(definition, key, multikey)) {
                obstacles.add(
                        "The key needs the index " + Definition.nameOf(index) + ", which is hidden. Unhide it first.");
            }
        }
        return obstacles;
    }

    /** Whether that is its key already. */
    public static boolean has(Definition definition, ShardKey key) {
        Sharding sharding = definition.sharding();
        return sharding != null && sharding.key().equals(BucketKeys.asStored(definition, key));
    }

    private static Definition sharded(Definition definition, ShardKey key) {
        return definition.withSharding(new Sharding(BucketKeys.asStored(definition, key), false, List.of(), null));
    }

    /** A shard checks only its own documents, so those that the index takes as equal must have one key. */
    private static Optional<String> whyUnenforceable(RawBsonDocument index, ShardKey key) {
        List<String> indexed = List.copyOf(Definition.keyOf(index).keySet());
        if (!(Documents.flag(index, "unique") || Documents.flag(index, "prepareUnique"))
                || indexed.get(0).equals("_id")) {
            return Optional.empty();
        }
        if (index.containsKey("collation")) {
            return Optional.of(
                    "has a collation: values that it takes as equal could go to different shards. Drop it, or make it again without the collation.");
        }
        return Collections.indexOfSubList(indexed, key.paths()) == 0
                ? Optional.empty()
                : Optional.of("does not start with the key's fields. Choose a key that it starts with, or drop it.");
    }

    private static boolean isServed(Definition definition, ShardKey key, Set<String> multikey) {
        if (definition.options().containsKey("clusteredIndex") && key.equals(BY_ID)) {
            return true;
        }
        // An index of the key's fields alone is built from documents that have no array there, whatever it once held.
        return sharded(definition, key)
                .shardKeyIndex()
                .filter(index -> !multikey.contains(Definition.nameOf(index))
                        || Definition.keyOf(index).size() == key.fields().size())
                .filter(KeyChange::listsEveryDocumentOnce)
                .isPresent();
    }

    /** Text, geospatial and wildcard indexes do not. */
    private static boolean listsEveryDocumentOnce(RawBsonDocument index) {
        return Definition.keyOf(index).entrySet().stream()
                .allMatch(field -> !field.getKey().endsWith("$**")
                        && (field.getValue().isNumber() || field.getValue().equals(new BsonString("hashed"))));
    }

    /** The server refuses a second index that differs from a hidden one in nothing else. */
    private static boolean isHiddenTwin(RawBsonDocument index, BsonDocument pattern) {
        return Documents.flag(index, "hidden")
                && Definition.keyOf(index).size() == pattern.size()
                && ShardKey.of(raw(pattern)).isPrefixOf(Definition.keyOf(index))
                && Stream.of("unique", "sparse").noneMatch(option -> Documents.flag(index, option))
                && Stream.of("collation", "partialFilterExpression").noneMatch(index::containsKey);
    }

    private static BsonDocument indexKey(Definition definition, ShardKey key) {
        return BucketKeys.indexKey(definition, BucketKeys.asStored(definition, key));
    }

    private static String indexName(Definition definition, ShardKey key) {
        String usual = key.fields().stream()
                .map(field -> field.path() + (field.hashed() ? "_hashed" : "_1"))
                .collect(Collectors.joining("_"));
        return definition.indexes().stream().map(Definition::nameOf).anyMatch(usual::equals)
                ? usual + "_shardKey"
                : usual;
    }
}
