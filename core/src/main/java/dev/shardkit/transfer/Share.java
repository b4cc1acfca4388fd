package dev.shardkit.transfer;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Sharding;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.Servers;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * The part of a collection that one set of servers is asked for: a shard's own documents, or all of them.
 *
 * @param shard the shard that {@code servers} are; null if they answer for the whole collection
 * @param routed whether {@code servers} are routers
 */
record Share(
        SourceCollection collection,
        Servers servers,
        @Nullable String shard,
        boolean routed,
        Size size) {
    Namespace stored() {
        return collection.definition().stored();
    }

    /** A {@code find} on the collection, which fails rather than read another one of the same name. */
    Query find(BsonDocument fields) {
        return Query.of(stored().database(), doc("find", stored().collection(), "collectionUUID", collection.uuid()))
                .with(fields);
    }

    /** Drops the orphans that a shard shows to direct reads. */
    UnaryOperator<Batch> ownedOnly() {
        Sharding sharding = collection.definition().sharding();
        if (shard == null || sharding == null || collection.shards().size() == 1) {
            return UnaryOperator.identity();
        }
        Predicate<Value> owned = requireNonNull(sharding.layout()).ownedBy(shard);
        return batch -> batch.retain(owned);
    }

    @Override
    public String toString() {
        return collection.name() + (shard == null ? "" : " on shard " + shard);
    }
}
