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
import org.bson.RawBsonDocument;
import reactor.core.publisher.Mono;

/**
 * The server's running estimate of how much a collection holds. It guides the work and proves nothing.
 *
 * @param orphans how many of the documents a migration has left behind
 * @param diskBytes what the documents and indexes take on disk
 */
public record Size(long documents, long bytes, long orphans, long diskBytes) {
    public static final Size NONE = new Size(0, 0, 0, 0);

    /** Files lag behind until the next checkpoint, so documents are taken to shrink on disk by no more than this. */
    private static final int BEST_COMPRESSION = 5;

    /** By shard; under the empty name where there are no shards. */
    static Mono<Map<String, Size>> of(Cluster cluster, Definition definition, ReadPreference preference) {
        if (definition.kind() == Kind.VIEW || definition.kind() == Kind.ACCOUNTS) {
            return Mono.just(Map.of());
        }
        // It may have been dropped since the snapshot, which still holds it.
        return read(cluster, definition.stored(), preference).onErrorReturn(ServerError.class, Map.of());
    }

    /** The same for a collection that must exist. */
    public static Mono<Map<String, Size>> read(Cluster cluster, Namespace stored, ReadPreference preference) {
        Query stats = Query.aggregate(
                stored.database(),
                stored.collection(),
                doc("$collStats", doc("storageStats", doc())),
                doc(
                        "$project",
                        doc(
                                "shard", 1,
                                "bytes", "$storageStats.size",
                                "documents",
                                        doc(
                                                "$ifNull",
                                                List.of(
                                                        "$storageStats.count",
                                                        "$storageStats.timeseries.bucketCount",
                                                        0)),
                                "orphans", "$storageStats.numOrphanDocs",
                                "file", "$storageStats.storageSize",
                                "free", "$storageStats.freeStorageSize",
                                "indexes", "$storageStats.totalIndexSize")));
        return cluster.servers()
                .query(stats.preferring(preference))
                .map(shards -> shards.stream()
                        .collect(Collectors.toMap(
                                shard -> shard.getString("shard", new BsonString(""))
                                        .getValue(),
                                Size::ofStats)));
    }

    private static Size ofStats(RawBsonDocument stats) {
        long bytes = Documents.number(stats, "bytes");
        long used = Documents.number(stats, "file") - Documents.number(stats, "free");
        return new Size(
                Documents.number(stats, "documents"),
                bytes,
                Documents.number(stats, "orphans"),
                Math.max(used, bytes / BEST_COMPRESSION) + Documents.number(stats, "indexes"));
    }

    public Size plus(Size other) {
        return new Size(
                documents + other.documents, bytes + other.bytes, orphans + other.orphans, diskBytes + other.diskBytes);
    }

    /** Without the orphans, which are taken to be of average size. */
    public Size owned() {
        if (orphans <= 0 || documents <= 0) {
            return this;
        }
        long kept = Math.max(0, documents - orphans);
        double share = (double) kept / documents;
        return new Size(kept, (long) (bytes * share), 0, (long) (diskBytes * share));
    }

    /** How many documents fill a batch of this size. */
    long documentsIn(int batchBytes) {
        return documents <= 0 || bytes <= 0
                ? Math.max(1, batchBytes / 1024)
                : Math.max(1, batchBytes / Math.max(1, bytes / documents));
    }
}
