package dev.shardkit.transfer;

import com.mongodb.MongoTimeoutException;
import com.mongodb.ReadPreference;
import dev.shardkit.bson.Batch;
import dev.shardkit.catalog.Catalog;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Selection;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Node;
import dev.shardkit.cluster.Route;
import dev.shardkit.cluster.Servers;
import dev.shardkit.support.HeapBudget;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.Permits;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reads the selected collections of a deployment as of one snapshot, all shards in parallel. */
public final class Scan {
    /** Large enough to spread the cost of a command, and just under one of the driver's buffer sizes. */
    public static final int BATCH_BYTES = 3_900_000;

    /** The most that a range holds at once: a 16 MiB reply in the driver's buffer, its copy, and the one before. */
    private static final long HEAP_PER_RANGE = 56L << 20;

    private final Cluster cluster;
    private final Catalog catalog;
    private final Shares shares;
    private final Selection selection;
    private final JobListener listener;
    private final long rangeBytes;
    private final Throttle throttle;
    private final int parallel;
    private final Permits permits;
    private final HeapBudget heap = new HeapBudget();

    /** What a sink made of each range of a collection. */
    public record Scanned<R>(SourceCollection collection, List<R> ranges) {}

    /**
     * Takes the documents of one range, in batches that are never empty. It is called again for a range that failed, and
     * only the results of ranges that ended whole are kept, so it must not act on anything but its result.
     */
    public interface Sink<R> {
        Mono<R> accept(SourceCollection collection, Flux<Batch> batches);
    }

    private Scan(
            Cluster cluster,
            Catalog catalog,
            Shares shares,
            Selection selection,
            ReadOptions options,
            JobListener listener) {
        this.cluster = cluster;
        this.catalog = catalog;
        this.shares = shares;
        this.selection = selection;
        this.listener = listener;
        this.rangeBytes = options.rangeBytes();
        this.throttle = new Throttle(options.maxRate());
        this.parallel = options.parallel() > 0 ? options.parallel() : defaultParallel();
        this.permits = new Permits(parallel);
    }

    /** Takes a snapshot and does the work on it. If a collection is dropped or moved under it, it starts again. */
    public static <T> Mono<T> using(
            Cluster cluster,
            Selection selection,
            ReadOptions options,
            JobListener listener,
            Function<Scan, Mono<T>> work) {
        ReadPreference preference = Objects.requireNonNullElse(options.preference(), cluster.readPreference());
        return DirectShards.warmingUp(
                        cluster, options.route(), preference, Catalog.read(cluster, preference, selection))
                .flatMap(catalog -> Shares.plan(cluster, catalog, options.route(), listener)
                        .map(shares -> new Scan(cluster, catalog, shares, selection, options, listener)))
                .flatMap(work)
                .transform(attempt -> SnapshotLoss.handle(attempt, listener));
    }

    private static int defaultParallel() {
        Runtime runtime = Runtime.getRuntime();
        return (int) Math.max(2, Math.min(2L * runtime.availableProcessors(), runtime.maxMemory() / HEAP_PER_RANGE));
    }

    public Catalog catalog() {
        return catalog;
    }

    /** DIRECT or MONGOS, as it turned out; AUTO where there are no shards. */
    public Route route() {
        return shares.route();
    }

    public long estimatedBytes(List<SourceCollection> collections) {
        return shares.of(collections).mapToLong(share -> share.size().bytes()).sum();
    }

    /** Whether this is a capped collection on a server that cannot read those at a snapshot. */
    public boolean readsLive(SourceCollection collection) {
        return collection.definition().capped()
                && (cluster.majorVersion() < 8 || catalog.snapshot().time() == null);
    }

    /** Reads these collections. Those that are read live go first, as near to the snapshot as can be; then the largest. */
    public <R> Mono<List<Scanned<R>>> read(List<SourceCollection> collections, Sink<R> sink) {
        return read(collections, IdRange.ALL, sink);
    }

    /** Reads the documents of these collections that are in a range of {@code _id}. */
    public <R> Mono<List<Scanned<R>>> read(List<SourceCollection> collections, IdRange ids, Sink<R> sink) {
        Map<Servers, List<Share>> byServers = shares.of(collections)
                .sorted(Comparator.<Share, Boolean>comparing(share -> !readsLive(share.collection()))
                        .thenComparingLong(share -> -share.size().bytes()))
                .collect(Collectors.groupingBy(Share::servers, LinkedHashMap::new, Collectors.toList()));
        Function<Share, Mono<Map.Entry<Namespace, List<R>>>> named = share -> read(share, ids, sink)
                .map(ranges -> Map.entry(share.collection().name(), ranges));
        return Flux.fromIterable(byServers.values())
                .flatMap(ofOneShard -> Flux.fromIterable(ofOneShard).flatMap(named, parallel), Integer.MAX_VALUE)
                .collectMultimap(Map.Entry::getKey, Map.Entry::getValue)
                .map(byName -> collections.stream()
                        .map(collection -> join(collection, byName.getOrDefault(collection.name(), List.of())))
                        .toList());
    }

    private static <R> Scanned<R> join(SourceCollection collection, Collection<List<R>> shares) {
        return new Scanned<>(collection, shares.stream().flatMap(List::stream).toList());
    }

    /** A range that fails is read again. Only if its server is gone, and its record numbers with it, is the share. */
    private <R> Mono<List<R>> read(Share share, IdRange ids, Sink<R> sink) {
        return share.pick()
                .flatMap(node -> readFrom(node, share, ids, sink))
                .retryWhen(Faults.retry(5, error -> Faults.passing(error) || error instanceof Range.Shifted));
    }

    private <R> Mono<List<R>> readFrom(Node planned, Share share, IdRange ids, Sink<R> sink) {
        Mono<List<Range>> ranges =
                new RangePlanner(share, planned, rangeBytes).plan(ids, readsLive(share.collection()));
        return Mono.zip(ranges, filters(share, planned))
                .flatMap(plan -> Flux.fromIterable(plan.getT1())
                        .flatMapSequential(range -> read(share, range, planned, plan.getT2(), sink), parallel)
                        .collectList());
    }

    /** The permit covers only the reading, so that the next range starts while a sink waits for its disk. */
    private <R> Mono<R> read(
            Share share, Range range, Node planned, Supplier<UnaryOperator<Batch>> filters, Sink<R> sink) {
        Function<Node, Mono<R>> attempt = node -> heap.with(
                usualHeap(share),
                Mono.defer(() ->
                        sink.accept(share.collection(), permits.with(batches(share, range, node, filters.get())))));
        return range.nodeBound()
                ? attempt.apply(planned).retryWhen(Faults.retry(6, Scan::worthSameNode))
                : share.pick().flatMap(attempt).retryWhen(Faults.retry()).onErrorMap(Faults::passing, Scan::giveUp);
    }

    private Mono<Supplier<UnaryOperator<Batch>>> filters(Share share, Node node) {
        return share.collection().definition().kind() == Kind.ACCOUNTS
                ? Mono.just(() -> batch -> batch.retain(selection::coversAccount))
                : Orphans.filters(share, node);
    }

    /** What a range of this share holds at once if its documents are of their average size, on the heap and beside it. */
    private static long usualHeap(Share share) {
        Size size = share.size();
        return 4 * Math.max(Math.min(BATCH_BYTES, size.bytes()), size.bytes() / Math.max(1, size.documents()));
    }

    private static boolean worthSameNode(Throwable error) {
        return Faults.passing(error) && !(error instanceof MongoTimeoutException || error instanceof TimeoutException);
    }

    /** Every server has had its tries at this range, so planning the share again would only multiply them. */
    private static Throwable giveUp(Throwable error) {
        return new ShardkitException(Words.message(Faults.explain(error)), error);
    }

    private Flux<Batch> batches(Share share, Range range, Node node, UnaryOperator<Batch> filter) {
        int batchBytes = throttle.batchBytes(BATCH_BYTES);
        AtomicLong counted = new AtomicLong();
        return throttle.apply(range.read(node, share.size().documentsIn(batchBytes), batchBytes))
                .doOnNext(batch -> {
                    counted.addAndGet(batch.length());
                    listener.advance(batch.length());
                })
                .doOnError(error -> listener.advance(-counted.get()))
                .map(filter)
                .filter(batch -> batch.count() > 0);
    }
}
