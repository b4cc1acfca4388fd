package dev.shardkit.transfer;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.ReadPreference;
import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.ServerError;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.bson.BsonString;
import reactor.core.publisher.Mono;

/** The server's running estimate of how much a collection holds. It guides the work and proves nothing. */
record Size(long documents, long bytes) {
    static final Size NONE = new Size(0, 0);

    /** By shard; under the empty name where there are no shards. */
    static Mono<Map<String, Size>> of(Cluster cluster, Definition definition, ReadPreference preference) {
        if (definition.kind() == Kind.VIEW || definition.kind() == Kind.ACCOUNTS) {
            return Mono.just(Map.of());
        }
        Namespace stored = definition.stored();
        Query stats = Query.aggregate(
                stored.database(),
                stored.collection(),
                doc("$collStats", doc("storageStats", doc())),
                doc(
                        "$project",
                        doc(
                                "shard",
                                1,
                                "bytes",
                                "$storageStats.size",
                                "documents",
                                doc(
                                        "$ifNull",
                                        List.of("$storageStats.count", "$storageStats.timeseries.bucketCount", 0)))));
        return cluster.servers()
                .query(stats.preferring(preference))
                .map(shards -> shards.stream()
                        .collect(Collectors.toMap(
                                shard -> shard.getString("shard", new BsonString(""))
                                        .getValue(),
                                shard -> new Size(
                                        Documents.number(shard, "documents"), Documents.number(shard, "bytes")))))
                // It may have been dropped since the snapshot, which still holds it.
                .onErrorReturn(ServerError.class, Map.of());
    }

    Size plus(Size other) {
        return new Size(documents + other.documents, bytes + other.bytes);
    }

    /** How many documents fill a batch of this size. */
    long documentsIn(int batchBytes) {
        return documents <= 0 || bytes <= 0
                ? Math.max(1, batchBytes / 1024)
                : Math.max(1, batchBytes / Math.max(1, bytes / documents));
    }
}
