package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Query;
import dev.shardkit.transfer.Chunks;
import java.util.Arrays;
import java.util.List;
import org.bson.BsonDocument;
import reactor.core.publisher.Mono;

/**
 * What the operator has told the balancer about a collection. The cut-over suspends it, and the copy inherits it.
 *
 * @param entry fields of {@code config.collections}; empty for a collection that is not sharded
 */
record Balancing(BsonDocument entry) {
    private static final String PERMIT = "permitMigrations";
    private static final String[] INHERITED = {"noBalance", "maxChunkSizeBytes", "enableAutoMerge"};

    static Mono<BsonDocument> read(Cluster cluster, Namespace name) {
        BsonDocument fields = doc("_id", 1, PERMIT, 1);
        Arrays.stream(INHERITED).forEach(field -> fields.putAll(doc(field, 1)));
        Query query =
                Query.find("config", "collections", doc("_id", name.toString(), "unsplittable", doc("$ne", true)));
        return cluster.servers()
                .query(query.with(doc("projection", fields)))
                .map(found -> found.isEmpty() ? doc() : found.get(0));
    }

    /** Stops or restarts the source's migrations, if it has any. */
    Mono<Void> allowOnSource(Cluster cluster, Namespace name, boolean allowed) {
        return entry.isEmpty() || !permitted() ? Mono.empty() : new Chunks(cluster).allowMigrations(name, allowed);
    }

    Mono<Void> passOn(Cluster cluster, Namespace name) {
        BsonDocument inherited = doc();
        Arrays.stream(INHERITED).forEach(field -> inherited.putAll(doc(field, entry.get(field))));
        BsonDocument update = doc("q", doc("_id", name.toString()), "u", doc("$set", inherited));
        Mono<?> set = inherited.isEmpty()
                ? Mono.empty()
                : cluster.servers().write("config", doc("update", "collections", "updates", List.of(update)));
        return set.then(permitted() ? new Chunks(cluster).allowMigrations(name, true) : Mono.empty());
    }

    private boolean permitted() {
        return !entry.containsKey(PERMIT) || Documents.flag(entry, PERMIT);
    }
}
