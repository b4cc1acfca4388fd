package dev.shardkit.transfer;

import com.mongodb.ReadPreference;
import dev.shardkit.bson.Batch;
import dev.shardkit.catalog.Catalog;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Selection;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Route;
import dev.shardkit.cluster.Servers;
import dev.shardkit.support.JobListener;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reads the selected collections of a deployment as of one snapshot, all shards in parallel. */
public final class Scan {
    /** Large enough to spread the cost of a command, and just under one of the driver's buffer sizes. */
    public static final int BATCH_BYTES = 3_900_000;

    private final Cluster cluster;
    private final Catalog catalog;
    private final Shares shares;
    private final Selection selection;
    private final long rangeBytes;
    private final Intake intake;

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
        this.rangeBytes = options.rangeBytes();
        this.intake = new Intake(options, listener);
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

    public Catalog catalog() {
        return catalog;
    }

    /** DIRECT or MONGOS, as it turned out; AUTO where there are no shards. */
    public Route route() {
        return shares.route();
    }

    /** How many reads are worth having under way. */
    public int parallel() {
        return intake.parallel();
    }

    public long estimatedBytes(List<SourceCollection> collections) {
        return shares.of(collections).mapToLong(share -> share.size().bytes()).sum();
    }

    public Size size(SourceCollection collection) {
        return shares.of(List.of(collection))
                .map(Share::size)
                .reduce(Size.NONE, Size::plus)
                .owned();
    }

    /** Whether this is a capped collection on a server that cannot read those at a snapshot. */
    public boolean readsLive(SourceCollection collection) {
        return shares.of(List.of(collection)).anyMatch(Share::live);
    }

    public Lookup lookup(SourceCollection collection, Fallback fallback) {
        return new Lookup(
                new Share(collection, catalog.snapshot(), cluster.servers(), null, cluster.sharded(), size(collection)),
                intake,
                fallback);
    }

    /** Reads these collections. Those that are read live go first, as near to the snapshot as can be; then the largest. */
    public <R> Mono<List<Scanned<R>>> read(List<SourceCollection> collections, Sink<R> sink) {
        return read(collections, IdRange.ALL, sink);
    }

    /** Reads the documents of these collections that are in a range of {@code _id}. */
    public <R> Mono<List<Scanned<R>>> read(List<SourceCollection> collections, IdRange ids, Sink<R> sink) {
        return read(collections, ids, new Fallback(Mono::error), collection -> new Bookmarks<>(), sink);
    }

    /** Reads what the bookmarks do not have yet. The result for a collection that the fallback calls gone is incomplete. */
    public <R> Mono<List<Scanned<R>>> read(
            List<SourceCollection> collections,
            IdRange ids,
            Fallback fallback,
            Function<SourceCollection, Bookmarks<R>> bookmarks,
            Sink<R> sink) {
        Map<Servers, List<Share>> byServers = shares.of(collections)
                .sorted(Comparator.<Share, Boolean>comparing(share -> !share.live())
                        .thenComparingLong(share -> -share.size().bytes()))
                .collect(Collectors.groupingBy(Share::servers, LinkedHashMap::new, Collectors.toList()));
        Function<Share, Mono<Map.Entry<Namespace, List<R>>>> named = share -> {
            Namespace name = share.collection().name();
            ShareReader<R> reader =
                    new ShareReader<>(share, intake, fallback, selection, bookmarks.apply(share.collection()), sink);
            return fallback.unlessGone(name, reader.read(ids, rangeBytes)).map(ranges -> Map.entry(name, ranges));
        };
        return Flux.fromIterable(byServers.values())
                .flatMap(ofOneShard -> Flux.fromIterable(ofOneShard).flatMap(named, parallel()), Integer.MAX_VALUE)
                .collectMultimap(Map.Entry::getKey, Map.Entry::getValue)
                .map(byName -> collections.stream()
                        .map(collection -> join(collection, byName.getOrDefault(collection.name(), List.of())))
                        .toList());
    }

    /** Cuts these collections into ranges, in their bookmarks, without reading any. */
    public <R> Mono<Void> plan(
            List<SourceCollection> collections, Fallback fallback, Function<SourceCollection, Bookmarks<R>> bookmarks) {
        return Flux.fromIterable(shares.of(collections).toList())
                .flatMap(
                        share -> fallback.unlessGone(
                                share.collection().name(),
                                new ShareReader<>(
                                                share,
                                                intake,
                                                fallback,
                                                selection,
                                                bookmarks.apply(share.collection()),
                                                (collection, batches) -> Mono.empty())
                                        .plan(rangeBytes)),
                        parallel())
                .then();
    }

    private static <R> Scanned<R> join(SourceCollection collection, Collection<List<R>> shares) {
        return new Scanned<>(collection, shares.stream().flatMap(List::stream).toList());
    }
}
