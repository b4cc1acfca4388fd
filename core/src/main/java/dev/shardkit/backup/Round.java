package dev.shardkit.backup;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import com.mongodb.ReadPreference;
import dev.shardkit.catalog.Catalog;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.cluster.Snapshot;
import dev.shardkit.repository.BackupWriter;
import dev.shardkit.repository.Segment;
import dev.shardkit.repository.StoredCollection;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import dev.shardkit.team.Lead;
import dev.shardkit.transfer.Bookmarks;
import dev.shardkit.transfer.Fallback;
import dev.shardkit.transfer.IdRange;
import dev.shardkit.transfer.Scan;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** One try at bringing everything that a backup holds to one snapshot. */
final class Round {
    private final Cluster cluster;
    private final Scan scan;
    private final Catalog catalog;
    private final JobListener listener;
    private final BackupWriter writer;
    private final Progress progress;
    private final Marks marks;
    private final @Nullable Lead lead;
    private final Fallback fallback = new Fallback(this::permit);
    private final Mono<Void> following;
    private final List<String> notices = new ArrayList<>();
    private volatile boolean expired;

    Round(
            Cluster cluster,
            Scan scan,
            JobListener listener,
            BackupWriter writer,
            Progress progress,
            Marks marks,
            @Nullable Lead lead) {
        this.lead = lead;
        this.cluster = cluster;
        this.scan = scan;
        this.catalog = scan.catalog();
        this.listener = listener;
        this.writer = writer;
        this.progress = progress;
        this.marks = marks;
        this.following = marks.settle(catalog.snapshot()).cache();
    }

    /** The collections as of the snapshot; nothing if some had to be read later. */
    Mono<List<StoredCollection>> run() {
        BsonTimestamp time = catalog.snapshot().time();
        if (time == null) {
            return withoutSnapshot();
        }
        marks.begin(time);
        progress.narrowTo(catalog, time);
        if (catalog.collections().stream().anyMatch(this::held)) {
            listener.phase("Catching up", 0);
        }
        return new CatchUp(cluster, scan, fallback, writer, progress)
                .run(marks)
                .then(Mono.defer(() -> readBases(time)))
                .filter(read -> !fallback.live() && fallback.gone().isEmpty())
                .filterWhen(
                        read -> stoodStill(read.stream().filter(scan::readsLive).toList(), time))
                .map(read -> catalog.collections().stream()
                        .map(collection -> holding(collection).stored())
                        .toList());
    }

    /** Whether the snapshot grew too old before the end. */
    boolean expired() {
        return expired;
    }

    Set<Namespace> gone() {
        return fallback.gone();
    }

    List<String> notices() {
        return notices;
    }

    private boolean held(SourceCollection collection) {
        return progress.holding(collection.name())
                .filter(held -> held.unfinished() == null)
                .isPresent();
    }

    private Mono<List<StoredCollection>> withoutSnapshot() {
        listener.phase("Backing up", scan.estimatedBytes(catalog.collections()));
        return scan.read(catalog.collections(), (collection, batches) -> writer.segment(batches))
                .map(scanned -> scanned.stream()
                        .map(each -> StoredCollection.of(
                                each.collection().definition(),
                                each.collection().uuid(),
                                each.ranges()))
                        .toList());
    }

    private Mono<List<SourceCollection>> readBases(BsonTimestamp time) {
        List<SourceCollection> bases = catalog.collections().stream()
                .filter(collection -> !held(collection) && !gone().contains(collection.name()))
                .toList();
        long bytes = scan.estimatedBytes(bases);
        if (bytes > 0 || bases.size() == catalog.collections().size()) {
            listener.phase("Backing up", bytes);
        }
        for (SourceCollection collection : bases) {
            progress.holding(collection.name())
                    .ifPresentOrElse(this::resume, () -> progress.put(Holding.begin(collection, time)));
        }
        return (lead == null ? Mono.<Void>empty() : share(lead, bases))
                .then(Mono.defer(() -> scan.read(
                        bases,
                        IdRange.ALL,
                        fallback,
                        this::bookmarks,
                        (collection, batches) -> writer.segment(batches))))
                .doOnNext(all -> all.forEach(this::finish))
                // The scan may start again at another snapshot, with nothing to tell it what has changed.
                .doOnError(error -> bases.forEach(collection -> progress.drop(collection.name())))
                .thenReturn(bases);
    }

    private Holding holding(SourceCollection collection) {
        return progress.holding(collection.name()).orElseThrow();
    }

    private Bookmarks<Segment> bookmarks(SourceCollection collection) {
        return requireNonNull(holding(collection).unfinished());
    }

    /** The workers read what the next round can bring up to date by key. The scan that follows reads what they have left. */
    private Mono<Void> share(Lead team, List<SourceCollection> bases) {
        List<SourceCollection> shared = bases.stream()
                .filter(collection -> holding(collection).leadsTo(collection)
                        && !collection.definition().capped())
                .toList();
        if (shared.isEmpty()) {
            return Mono.empty();
        }
        return following
                .onErrorMap(
                        History::forbidden,
                        refusal -> new ShardkitException("A team cannot take this backup, because "
                                + History.why(refusal).orElseThrow() + "."))
                .then(scan.plan(shared, fallback, this::bookmarks))
                .then(Mono.defer(() -> {
                    fallback.goLive();
                    Parts parts = new Parts(shared.stream().map(this::holding).toList());
                    return team.share(parts.encode(doc(
                                    "record",
                                    "task",
                                    "backup",
                                    writer.id(),
                                    "route",
                                    scan.route().name())))
                            .doOnNext(report -> listener.advance(parts.absorb(report.records())))
                            .then();
                }));
    }

    private void resume(Holding begun) {
        fallback.goLive();
        listener.advance(
                begun.segments().mapToLong(segment -> segment.tally().bytes()).sum());
    }

    private void finish(Scan.Scanned<Segment> scanned) {
        Namespace name = scanned.collection().name();
        if (gone().contains(name)) {
            progress.drop(name);
        } else {
            progress.put(holding(scanned.collection()).withBase(scanned.ranges(), fallback.live()));
        }
    }

    /** Going on without the snapshot takes the changes. A user who may not follow those is left with starting again. */
    private Mono<Void> permit(Throwable loss) {
        boolean tooOld = ServerError.is(ServerError.SNAPSHOT_TOO_OLD).test(loss);
        if (tooOld) {
            expired = true;
        }
        return following.onErrorMap(
                History::forbidden,
                refusal -> tooOld
                        ? new ShardkitException(
                                "The backup outlasted the servers' snapshot window (minSnapshotHistoryWindowInSeconds), and cannot go on, because "
                                        + History.why(refusal).orElseThrow()
                                        + ". Grant those, then run the command again.")
                        : loss);
    }

    /** Whether these capped collections, which were read without the snapshot, have not changed since it. */
    private Mono<Boolean> stoodStill(List<SourceCollection> capped, BsonTimestamp time) {
        if (capped.isEmpty()) {
            return Mono.just(true);
        }
        Set<Namespace> names =
                capped.stream().map(SourceCollection::name).collect(Collectors.toCollection(TreeSet::new));
        AtomicBoolean changed = new AtomicBoolean();
        return Snapshot.now(cluster, ReadPreference.primary())
                .flatMap(marks::settle)
                .then(marks.forEach(change -> {
                    if (change.time().compareTo(time) > 0 && Marks.names(change).anyMatch(names::contains)) {
                        changed.set(true);
                    }
                }))
                .onErrorResume(
                        History::forbidden,
                        refusal -> Mono.fromRunnable(
                                () -> notices.add("MongoDB 7.0 cannot read capped collections at a snapshot, and "
                                        + History.why(refusal).orElseThrow()
                                        + ". So these are as of a moment after it, less any oldest documents that were pushed out just then: "
                                        + Words.some(names) + ".")))
                .then(Mono.fromSupplier(() -> !changed.get()));
    }
}
