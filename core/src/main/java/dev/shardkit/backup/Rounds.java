package dev.shardkit.backup;

import static java.util.Objects.requireNonNull;

import com.mongodb.ReadPreference;
import dev.shardkit.changes.Recorder;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Route;
import dev.shardkit.cluster.Snapshot;
import dev.shardkit.repository.BackupWriter;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.StoredCollection;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import dev.shardkit.team.Lead;
import dev.shardkit.transfer.ReadOptions;
import dev.shardkit.transfer.Scan;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Reads until a backup is exact. Each round takes a snapshot, reads again what has changed in the collections that are
 * held, and reads the others whole. The first round that the servers let finish at its snapshot is the last.
 */
final class Rounds {
    private static final int MOST = 40;
    private static final long LEAST_RANGE = 256 << 10;
    private static final long USUAL_RANGE = 64 << 20;

    private final Cluster cluster;
    private final BackupRequest request;
    private final JobListener listener;
    private final BackupWriter writer;
    private final Progress progress;
    private final Marks marks;
    private final @Nullable Lead lead;
    private final Set<String> said = ConcurrentHashMap.newKeySet();
    private ReadOptions reading;
    private int number;
    private long lastNanos = Long.MAX_VALUE;

    /** The state at one time; none for a standalone server. */
    record Result(
            @Nullable BsonTimestamp time, Route route, List<StoredCollection> collections, List<String> notices) {}

    Rounds(
            Cluster cluster,
            BackupRequest request,
            JobListener listener,
            Repository repository,
            BackupWriter writer,
            Progress progress,
            @Nullable Lead lead) {
        this.lead = lead;
        this.cluster = cluster;
        this.request = request;
        this.listener = listener;
        this.writer = writer;
        this.progress = progress;
        this.marks = new Marks(cluster, request.selection(), repository, writer, progress);
        this.reading = withRanges(request.reading(), lead != null);
    }

    /** A range is what a rerun repeats and what a worker is given, so it should not take long, on any route or at a low rate. */
    private static ReadOptions withRanges(ReadOptions asked, boolean shared) {
        if (asked.rangeBytes() > 0) {
            return asked;
        } else if (asked.maxRate() > 0 && asked.maxRate() < USUAL_RANGE) {
            return asked.withRangeBytes(Math.max(LEAST_RANGE, asked.maxRate()));
        }
        return shared ? asked.withRangeBytes(USUAL_RANGE) : asked;
    }

    Mono<Result> run() {
        Optional<BsonTimestamp> inherited = progress.place().map(Recorder.Place::time);
        return marks.during(Mono.justOrEmpty(inherited)
                .flatMap(this::followFrom)
                .then(Mono.defer(() -> Scan.using(cluster, request.selection(), reading, listener, this::round))
                        .repeatWhenEmpty(Function.identity())));
    }

    /** Before anything is built on what an earlier run stored, the changes since then must all be in. */
    private Mono<Void> followFrom(BsonTimestamp since) {
        listener.phase("Reading changes", 0);
        marks.begin(since);
        return Snapshot.now(cluster, ReadPreference.primary())
                .doOnNext(now -> History.requireReached(since, requireNonNull(now.time())))
                .flatMap(marks::settle)
                .then(History.requireAllShards(cluster, since));
    }

    /** Gives nothing if another is needed. */
    private Mono<Result> round(Scan scan) {
        request.selection().requireMatches(scan.catalog().present(), cluster.toString());
        if (scan.route() == Route.MONGOS) {
            reading = reading.withRoute(Route.MONGOS);
        }
        long start = System.nanoTime();
        Round round = new Round(cluster, scan, listener, writer, progress, marks, number == 0 ? lead : null);
        return Limits.check(cluster, scan, request)
                .doOnNext(this::say)
                .flatMap(notices -> round.run().map(collections -> {
                    say(round.notices());
                    return new Result(
                            scan.catalog().snapshot().time(),
                            scan.route(),
                            collections,
                            Stream.concat(notices.stream(), round.notices().stream())
                                    .toList());
                }))
                .switchIfEmpty(Mono.fromRunnable(() -> prepareNext(round, System.nanoTime() - start)));
    }

    private void say(List<String> notices) {
        notices.stream().filter(said::add).forEach(listener::notice);
    }

    private void prepareNext(Round last, long nanos) {
        if (++number >= MOST) {
            throw new ShardkitException("After " + MOST + " rounds of catching up, "
                    + (last.gone().isEmpty()
                            ? "the changes of one round still cannot be read at one snapshot. Run the backup when there are fewer writes, or raise minSnapshotHistoryWindowInSeconds."
                            : "these collections are still dropped, renamed or moved each time that they are read: "
                                    + Words.some(last.gone()) + ". To back up the rest, --exclude them."));
        }
        if (reading.maxRate() > 0 && number > 2 && last.expired() && nanos / 4 > lastNanos / 5) {
            reading = reading.withMaxRate(2 * reading.maxRate());
            listener.notice("Raising the rate to " + Words.size(reading.maxRate())
                    + " a second, because documents change as fast as they are read again.");
        }
        lastNanos = nanos;
    }
}
