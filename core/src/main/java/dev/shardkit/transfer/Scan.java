package dev.shardkit.transfer;

import static java.util.Objects.requireNonNull;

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
import dev.shardkit.cluster.Snapshot;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.Permits;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reads the selected collections of a deployment as of one snapshot, all shards in parallel. */
public final class Scan {
    /** Large enough to spread the cost of a command, and just under one of the driver's buffer sizes. */
    private static final int BATCH_BYTES = 3_900_000;

    /** The most that a range holds at once: a 16 MiB reply in the driver's buffer, its copy, and the one before. */
    private static final long HEAP_PER_RANGE = 56L << 20;

    private static final int MIN_PARALLEL = 2;
    private static final int PARALLEL_QUERIES = 8;

    private final Cluster cluster;
    private final Catalog catalog;
    private final Selection selection;
    private final ReadOptions options;
    private final JobListener listener;
    private final Route route;
    private final Map<Namespace, List<Share>> shares;
    private final Throttle throttle;
    private final int parallel;
    private final Permits permits;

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
            Selection selection,
            ReadOptions options,
            JobListener listener,
            Route route,
            Map<Namespace, List<Share>> shares) {
        this.cluster = cluster;
        this.catalog = catalog;
        this.selection = selection;
        this.options = options;
        this.listener = listener;
        this.route = route;
        this.shares = shares;
        this.throttle = new Throttle(options.maxRate());
        this.parallel = options.parallel() > 0
                ? options.parallel()
                : (int) Math.max(
                        MIN_PARALLEL,
                        Math.min(
                                2L * Runtime.getRuntime().availableProcessors(),
                                Runtime.getRuntime().maxMemory() / HEAP_PER_RANGE));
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
        return Catalog.read(cluster, preference, selection)
                .flatMap(catalog -> Mono.zip(
                        DirectShards.connect(cluster, catalog, options.route(), listener),
                        sizes(cluster, catalog),
                        (direct, sizes) -> {
                            Route route =
                                    !cluster.sharded() ? Route.AUTO : direct.isEmpty() ? Route.MONGOS : Route.DIRECT;
                            Map<Namespace, List<Share>> shares = new HashMap<>();
                            catalog.collections()
                                    .forEach(collection -> shares.put(
                                            collection.name(),
                                            shares(
                                                    cluster,
                                                    collection,
                                                    direct,
                                                    requireNonNull(sizes.get(collection.name())))));
                            return new Scan(cluster, catalog, selection, options, listener, route, shares);
                        }))
                .flatMap(work)
                .transform(attempt -> SnapshotLoss.handle(attempt, listener));
    }

    private static Mono<Map<Namespace, Map<String, Size>>> sizes(Cluster cluster, Catalog catalog) {
        return Flux.fromIterable(catalog.collections())
                .flatMap(
                        collection -> Size.of(
                                        cluster,
                                        collection.definition(),
                                        snapshotFor(cluster, catalog, collection)
                                                .preference())
                                .map(sizes -> Map.entry(collection.name(), sizes)),
                        PARALLEL_QUERIES)
                .collectMap(Map.Entry::getKey, Map.Entry::getValue);
    }

    /** The read preference is for the shards. Config servers hold little, and need not have a member that fits it. */
    private static Snapshot snapshotFor(Cluster cluster, Catalog catalog, SourceCollection collection) {
        return cluster.sharded() && collection.shards().isEmpty()
                ? catalog.snapshot().fromPrimaries()
                : catalog.snapshot();
    }

    private static List<Share> shares(
            Cluster cluster, SourceCollection collection, Map<String, Servers> direct, Map<String, Size> sizes) {
        if (collection.definition().kind() == Kind.VIEW) {
            return List.of();
        }
        if (direct.isEmpty() || collection.shards().isEmpty()) {
            return List.of(new Share(
                    collection,
                    cluster.servers(),
                    null,
                    cluster.sharded(),
                    sizes.values().stream().reduce(Size.NONE, Size::plus)));
        }
        return collection.shards().stream()
                .map(shard -> new Share(
                        collection,
                        requireNonNull(direct.get(shard)),
                        shard,
                        false,
                        sizes.getOrDefault(shard, Size.NONE)))
                .toList();
    }

    public Catalog catalog() {
        return catalog;
    }

    /** DIRECT or MONGOS, as it turned out; AUTO where there are no shards. */
    public Route route() {
        return route;
    }

    public long estimatedBytes(List<SourceCollection> collections) {
        return shares(collections).mapToLong(share -> share.size().bytes()).sum();
    }

    private Stream<Share> shares(List<SourceCollection> collections) {
        return collections.stream().flatMap(collection -> requireNonNull(shares.get(collection.name())).stream());
    }

    /** Whether this is a capped collection on a server that cannot read those at a snapshot. */
    public boolean readsLive(SourceCollection collection) {
        return collection.definition().capped()
                && (cluster.majorVersion() < 8 || catalog.snapshot().time() == null);
    }

    /** Reads these collections. Those that are read live go first, as near to the snapshot as can be; then the largest. */
    public <R> Mono<List<Scanned<R>>> read(List<SourceCollection> collections, Sink<R> sink) {
        return Flux.fromStream(() -> shares(collections))
                .sort(Comparator.<Share, Boolean>comparing(share -> !readsLive(share.collection()))
                        .thenComparingLong(share -> -share.size().bytes()))
                .groupBy(Share::servers, Integer.MAX_VALUE)
                .flatMap(
                        ofOneShard -> ofOneShard.flatMap(
                                share -> read(share, sink)
                                        .map(ranges ->
                                                Map.entry(share.collection().name(), ranges)),
                                parallel),
                        Integer.MAX_VALUE)
                .collectMultimap(Map.Entry::getKey, Map.Entry::getValue)
                .map(byName -> collections.stream()
                        .map(collection -> new Scanned<>(
                                collection,
                                byName.getOrDefault(collection.name(), List.of()).stream()
                                        .flatMap(List::stream)
                                        .toList()))
                        .toList());
    }

    /** A range that fails is read again. Only if its server is gone, and its record numbers with it, is the share. */
    private <R> Mono<List<R>> read(Share share, Sink<R> sink) {
        Snapshot snapshot = snapshotFor(cluster, catalog, share.collection());
        // No transaction touches what lives on the config servers.
        Mono<Node> pick =
                Mono.defer(() -> share.routed() && share.collection().shards().isEmpty()
                        ? share.servers().pick(snapshot.preference())
                        : snapshot.settledNode(share.servers()));
        return pick.flatMap(planned -> Mono.zip(
                                new RangePlanner(share, planned, snapshot, options.rangeBytes())
                                        .plan(readsLive(share.collection())),
                                filters(share, planned, snapshot))
                        .flatMapMany(plan -> Flux.fromIterable(plan.getT1())
                                .flatMapSequential(
                                        range -> read(
                                                range,
                                                range.nodeBound() ? Mono.just(planned) : pick,
                                                node -> sink.accept(
                                                        share.collection(),
                                                        batches(
                                                                share,
                                                                range,
                                                                node,
                                                                plan.getT2().get()))),
                                        parallel))
                        .collectList())
                .retryWhen(Faults.retry(5, error -> Faults.passing(error) || error instanceof Range.Shifted));
    }

    private <R> Mono<R> read(Range range, Mono<Node> pick, Function<Node, Mono<R>> attempt) {
        return pick.flatMap(node -> permits.with(Mono.defer(() -> attempt.apply(node))))
                .retryWhen(range.nodeBound() ? Faults.retry(6, Scan::worthSameNode) : Faults.retry());
    }

    private Mono<Supplier<UnaryOperator<Batch>>> filters(Share share, Node node, Snapshot snapshot) {
        return share.collection().definition().kind() == Kind.ACCOUNTS
                ? Mono.just(() -> batch -> batch.retain(selection::coversAccount))
                : Orphans.filters(share, node, snapshot);
    }

    private static boolean worthSameNode(Throwable error) {
        return Faults.passing(error) && !(error instanceof MongoTimeoutException || error instanceof TimeoutException);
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
