package dev.shardkit.restore;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.BucketKeys;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.NamePattern;
import dev.shardkit.catalog.Sharding;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.support.ShardkitException;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.RawBsonDocument;

/** A shard key for the collections that match, by their name in the backup or their new one. */
public record NewKey(NamePattern collections, ShardKey key) {
    public static NewKey parse(String text) {
        List<String> sides =
                NamePattern.splitAssignment(text, "NS=KEY, such as 'shop.orders={customerId: \"hashed\"}'");
        return new NewKey(NamePattern.parse(sides.get(0).strip()), ShardKey.parse(sides.get(1)));
    }

    /** The definition under this key. Zones were ranges of the old key, so they go; its index stays. */
    Definition apply(Definition definition) {
        if (definition.capped()) {
            throw new ShardkitException(definition.name() + " is capped, and a capped collection cannot be sharded.");
        }
        ShardKey stored = BucketKeys.asStored(definition, key);
        Sharding old = definition.sharding();
        if (old != null && old.key().equals(stored)) {
            return definition;
        }
        for (RawBsonDocument index : definition.indexes()) {
            if ((Documents.flag(index, "unique") || Documents.flag(index, "prepareUnique")) && !enforceable(index)) {
                throw new ShardkitException(definition.name() + " cannot be sharded by " + key + ": its unique index "
                        + Definition.nameOf(index)
                        + " does not start with the key's fields, so no shard could enforce it. Choose another key.");
            }
        }
        Definition sharded = definition.withSharding(new Sharding(stored, false, List.of(), null));
        boolean clusteredByKey =
                definition.options().containsKey("clusteredIndex") && stored.equals(ShardKey.parse("_id"));
        if (clusteredByKey || sharded.shardKeyIndex().isPresent()) {
            return sharded;
        }
        RawBsonDocument index =
                raw(doc("v", 2, "key", BucketKeys.indexKey(definition, stored), "name", indexName(definition)));
        return sharded.withIndexes(
                Stream.concat(definition.indexes().stream(), Stream.of(index)).toList());
    }

    private boolean enforceable(RawBsonDocument index) {
        List<String> indexed = List.copyOf(Definition.keyOf(index).keySet());
        List<String> paths = key.fields().stream().map(ShardKey.Field::path).toList();
        return indexed.get(0).equals("_id") || Collections.indexOfSubList(indexed, paths) == 0;
    }

    private String indexName(Definition definition) {
        String usual = key.fields().stream()
                .map(field -> field.path() + (field.hashed() ? "_hashed" : "_1"))
                .collect(Collectors.joining("_"));
        return definition.indexes().stream().map(Definition::nameOf).anyMatch(usual::equals)
                ? usual + "_shardKey"
                : usual;
    }
}
