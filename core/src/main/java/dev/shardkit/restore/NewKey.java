package dev.shardkit.restore;

import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.KeyChange;
import dev.shardkit.catalog.NamePattern;
import dev.shardkit.routing.ShardKey;
import java.util.List;
import java.util.Set;

/** A shard key for the collections that match, by their name in the backup or their new one. */
public record NewKey(NamePattern collections, ShardKey key) {
    public static NewKey parse(String text) {
        List<String> sides =
                NamePattern.splitAssignment(text, "NS=KEY, such as 'shop.orders={customerId: \"hashed\"}'");
        return new NewKey(NamePattern.parse(sides.get(0).strip()), ShardKey.parse(sides.get(1)));
    }

    Definition apply(Definition definition) {
        return KeyChange.apply(definition, key, Set.of());
    }
}
