package dev.shardkit.reshard;

import com.mongodb.ReadPreference;
import dev.shardkit.bson.Batch;
import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Route;
import dev.shardkit.support.JobListener;
import dev.shardkit.transfer.ReadOptions;
import dev.shardkit.transfer.Scan;
import java.util.function.Function;
import java.util.function.Supplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Scans for one job, at the job's pace and by the route that its first scan found. */
final class Reader {
    /** A range and the inserts that it feeds hold this much at once if the documents are as large as they can be. */
    private static final long HEAP_PER_RANGE = 100L << 20;

    private final Cluster cluster;
    private final Pace pace;
    private final JobListener listener;
    private volatile ReadOptions options;

    Reader(Cluster cluster, ReshardRequest.Copying copying, Pace pace, JobListener listener) {
        this.cluster = cluster;
        this.pace = pace;
        this.listener = listener;
        this.options = ReadOptions.DEFAULT
                .withRoute(copying.route())
                .withPreference(ReadPreference.primary())
                .withMaxRate(copying.maxRate())
                .withParallel((int) Math.max(2, Runtime.getRuntime().maxMemory() / HEAP_PER_RANGE));
    }

    /** Waits until the job may work, then takes a snapshot. */
    <T> Mono<T> scan(Supplier<Selection> selection, Function<Scan, Mono<T>> work) {
        return Mono.defer(() -> Scan.using(cluster, selection.get(), options, listener, scan -> {
            if (scan.route() == Route.MONGOS) {
                options = options.withRoute(Route.MONGOS);
            }
            return work.apply(scan);
        }));
    }

    /** Holds each batch back while the job is paused or throttled. */
    Flux<Batch> paced(Flux<Batch> batches) {
        return batches.concatMap(batch -> pace.mayWork().thenReturn(batch), 0);
    }
}
