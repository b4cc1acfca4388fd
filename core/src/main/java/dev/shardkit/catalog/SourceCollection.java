package dev.shardkit.catalog;

import java.util.List;
import org.bson.BsonBinary;
import org.jspecify.annotations.Nullable;

/**
 * A collection as a snapshot has it.
 *
 * @param uuid none for views, users and roles
 * @param shards those that own its documents; none unless it lives on shards
 */
public record SourceCollection(
        Definition definition, @Nullable BsonBinary uuid, List<String> shards) {
    public Namespace name() {
        return definition.name();
    }
}
