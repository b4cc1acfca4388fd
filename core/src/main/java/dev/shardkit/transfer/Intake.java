package dev.shardkit.transfer;

import dev.shardkit.bson.Batch;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.support.HeapBudget;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.Permits;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Holds all the reads of one scan to its limits of rate, parallelism and memory, and reports their progress. */
final class Intake {
    /** The most that a range holds at once: a 16 MiB reply in the driver's buffer, its copy, and the one before. */
    private static final long HEAP_PER_RANGE = 56L << 20;

    private static final long LEAST_GROWTH = 4L << 20;
    private static final int CAPPED_POSITION_LOST = 136;

    private final JobListener listener;
    private final Throttle throttle;
    private final int parallel;
    private final Permits permits;
    private final HeapBudget heap = new HeapBudget();

    /** Capped collections whose writers have overtaken a read. At the same rate they would again. */
    private final Set<Namespace> outrun = ConcurrentHashMap.newKeySet();

    Intake(ReadOptions options, JobListener listener) {
        this.listener = listener;
        this.throttle = new Throttle(options.maxRate());
        this.parallel = options.parallel() > 0 ? options.parallel() : defaultParallel();
        this.permits = new Permits(parallel);
    }

    private static int defaultParallel() {
        Runtime runtime = Runtime.getRuntime();
        return (int) Math.max(2, Math.min(2L * runtime.availableProcessors(), runtime.maxMemory() / HEAP_PER_RANGE));
    }

    int parallel() {
        return parallel;
    }

    int batchBytes() {
        return throttle.batchBytes(Scan.BATCH_BYTES);
    }

    /** The permit covers only the reading, so that the next range starts while a sink waits for its disk. */
    <R> Mono<R> take(Share share, Flux<Batch> read, UnaryOperator<Batch> filter, Function<Flux<Batch>, Mono<R>> sink) {
        return heap.with(
                usualHeap(share.size()),
                Mono.defer(() ->
                        sink.apply(permits.with(paced(share, read).map(filter).filter(batch -> batch.count() > 0)))));
    }

    /** What a range holds at once if its documents are of their average size, on the heap and beside it. */
    private static long usualHeap(Size size) {
        return 4 * Math.max(Math.min(Scan.BATCH_BYTES, size.bytes()), size.bytes() / Math.max(1, size.documents()));
    }

    /** Without a snapshot, a cursor that is slower than the inserts would never end. */
    private Flux<Batch> paced(Share share, Flux<Batch> read) {
        Namespace name = share.collection().name();
        AtomicLong counted = new AtomicLong();
        long most = share.live() ? 2 * share.size().bytes() + LEAST_GROWTH : Long.MAX_VALUE;
        return throttle.apply(read, () -> counted.get() < most && !outrun.contains(name))
                .doOnNext(batch -> {
                    counted.addAndGet(batch.length());
                    listener.advance(batch.length());
                })
                .doOnError(error -> {
                    listener.advance(-counted.get());
                    if (share.collection().definition().capped()
                            && (error instanceof Range.Shifted
                                    || ServerError.is(CAPPED_POSITION_LOST).test(error))) {
                        outrun.add(name);
                    }
                });
    }
}
