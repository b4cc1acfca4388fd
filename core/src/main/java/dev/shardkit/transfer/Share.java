package dev.shardkit.transfer;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.cluster.Node;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.Servers;
import dev.shardkit.cluster.Snapshot;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * The part of a collection that one set of servers is asked for: a shard's own documents, or all of them.
 *
 * @param shard the shard that {@code servers} are; null if they answer for the whole collection
 * @param routed whether {@code servers} are routers
 */
record Share(
        SourceCollection collection,
        Snapshot snapshot,
        Servers servers,
        @Nullable String shard,
        boolean routed,
        Size size) {
    Namespace stored() {
        return collection.definition().stored();
    }

    /** A server on which a cursor sees the snapshot whole. No transaction touches what lives on the config servers. */
    Mono<Node> pick() {
        return routed && collection.shards().isEmpty()
                ? servers.pick(snapshot.preference())
                : snapshot.settledNode(servers);
    }

    /** The same, preferring the server that runs as this process. */
    Mono<Node> pick(String process) {
        return snapshot.settled(servers, servers.pick(snapshot.preference(), process));
    }

    Share at(Snapshot other) {
        return new Share(collection, other, servers, shard, routed, size);
    }

    /** Whether reads see the present, rather than the snapshot. */
    boolean live() {
        return snapshot.live();
    }

    /** A {@code find} at the snapshot, which fails rather than read another collection of the same name. */
    Query find(BsonDocument fields) {
        return snapshot.at(
                Query.of(stored().database(), doc("find", stored().collection(), "collectionUUID", collection.uuid()))
                        .with(fields)
                        .preferring(snapshot.preference()));
    }

    @Override
    public String toString() {
        return collection.name() + (shard == null ? "" : " on shard " + shard);
    }
}
