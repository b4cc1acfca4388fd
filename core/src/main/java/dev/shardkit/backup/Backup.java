package dev.shardkit.backup;

import dev.shardkit.catalog.Catalog;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Route;
import dev.shardkit.cluster.Shard;
import dev.shardkit.repository.BackupWriter;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Origin;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.StoredCollection;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.Stop;
import dev.shardkit.transfer.Scan;
import java.util.List;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Stores a deployment as it was at one cluster time. */
public final class Backup {
    private final BackupRequest request;
    private final JobListener listener;
    private final Cluster cluster;

    private Backup(BackupRequest request, JobListener listener, Cluster cluster) {
        this.request = request;
        this.listener = listener;
        this.cluster = cluster;
    }

    /** Completes once the backup is durable and listed. If it fails or is cancelled, it leaves nothing behind. */
    public static Mono<Manifest> run(BackupRequest request, JobListener listener) {
        return Stop.job(
                listener,
                stop -> Cluster.using(
                        request.source(),
                        cluster -> Repository.creating(
                                request.repository(),
                                repository -> repository.write(
                                        listener,
                                        writer -> new Backup(request, listener, cluster).write(writer, stop)))));
    }

    private Mono<Manifest> write(BackupWriter writer, Stop stop) {
        listener.phase("Taking a snapshot", 0);
        Mono<Copied> copy =
                Scan.using(cluster, request.selection(), request.reading(), listener, scan -> copy(scan, writer));
        return stop.guard(Mono.zip(copy, origin()))
                .flatMap(done -> writer.commit(
                        done.getT2(),
                        request.selection(),
                        done.getT1().time(),
                        done.getT1().route(),
                        done.getT1().collections(),
                        done.getT1().notices()));
    }

    private record Copied(
            @Nullable BsonTimestamp time, Route route, List<StoredCollection> collections, List<String> notices) {}

    private Mono<Copied> copy(Scan scan, BackupWriter writer) {
        Catalog catalog = scan.catalog();
        request.selection().requireMatches(catalog.present(), cluster.toString());
        return Limits.check(cluster, scan, request).flatMap(notices -> {
            notices.forEach(listener::notice);
            listener.phase("Backing up", scan.estimatedBytes(catalog.collections()));
            return scan.read(catalog.collections(), (collection, batches) -> writer.segment(batches))
                    .map(scanned -> scanned.stream()
                            .map(each -> StoredCollection.of(
                                    each.collection().definition(),
                                    each.collection().uuid(),
                                    each.ranges()))
                            .toList())
                    .map(collections -> new Copied(catalog.snapshot().time(), scan.route(), collections, notices));
        });
    }

    private Mono<Origin> origin() {
        return Mono.zip(
                cluster.id(),
                cluster.shards(),
                (id, shards) -> new Origin(
                        id,
                        cluster.toString(),
                        cluster.topology(),
                        cluster.version(),
                        shards.stream().map(Shard::name).toList()));
    }
}
