package dev.shardkit.follow;

import static java.util.Objects.requireNonNull;

import dev.shardkit.catalog.Selection;
import dev.shardkit.changes.ChangeFeed;
import dev.shardkit.changes.Oplogs;
import dev.shardkit.changes.Times;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.history.History;
import dev.shardkit.history.Timeline;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Origin;
import dev.shardkit.support.Words;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Where a recording begins.
 *
 * @param previous the recording that it continues
 * @param gap why it continues neither a recording nor the time since the last one
 * @param based whether some backup leads into it, so that its times can be restored
 */
record Start(
        BsonTimestamp from,
        @Nullable String previous,
        @Nullable String gap,
        boolean based) {
    /** The stream could not be read on from this time. */
    record Loss(BsonTimestamp from, String why) {
        static final Loss NONE = new Loss(Times.EARLIEST, "");
    }

    /** A time in the past to start from, and the deployment as it was at a snapshot shortly before. */
    private record Candidate(Start start, Origin then, BsonTimestamp snapshot) {}

    /** Where the last recording ended; else at the latest backup; else now. */
    static Mono<Start> choose(Cluster cluster, History history, Origin origin, Selection selection, Loss loss) {
        Optional<Timeline> line = history.timelines().stream()
                .filter(each -> each.first().series().equals(List.of(origin.id(), selection)))
                .max(Comparator.comparing(Timeline::until));
        Optional<Manifest> backup = history.listing().backups().stream()
                .filter(each -> Timeline.fits(origin, selection, each))
                .reduce((older, newer) -> newer);
        BsonTimestamp until = line.map(Timeline::until).orElse(Times.EARLIEST);
        List<Candidate> candidates = new ArrayList<>();
        line.ifPresent(last -> candidates.add(new Candidate(
                new Start(
                        until,
                        last.last().id(),
                        null,
                        backup.filter(latest -> !Times.before(
                                        after(latest), last.first().from()))
                                .isPresent()),
                last.last().origin(),
                last.settled())));
        backup.filter(latest -> Times.before(until, after(latest)))
                .ifPresent(latest -> candidates.add(new Candidate(
                        new Start(after(latest), null, null, true),
                        latest.origin(),
                        requireNonNull(latest.clusterTime()))));
        List<String> obstacles = new ArrayList<>();
        return Flux.fromIterable(candidates)
                .filterWhen(
                        candidate -> obstacle(cluster, candidate, origin, loss)
                                .doOnNext(obstacles::add)
                                .hasElement()
                                .map(found -> !found),
                        1)
                .next()
                .map(Candidate::start)
                // Strictly after the last recording, which would otherwise pass for being continued.
                .switchIfEmpty(ChangeFeed.now(cluster)
                        .map(now -> new Start(Times.next(Times.max(now, until)), null, null, false)))
                .map(start -> new Start(
                        start.from(), start.previous(), obstacles.isEmpty() ? null : obstacles.get(0), start.based()));
    }

    /** Whether it starts in the past, rather than now. */
    boolean past() {
        return previous != null || based;
    }

    /** A stream that is opened now does not ask a shard that has left, and nothing in it says so. */
    static @Nullable String removedShards(Origin then, Origin now) {
        List<String> gone = then.shards().stream()
                .filter(shard -> !now.shards().contains(shard))
                .toList();
        return gone.isEmpty() ? null : "the changes on " + Words.some(gone) + " went when that shard was removed";
    }

    private static Mono<String> obstacle(Cluster cluster, Candidate candidate, Origin now, Loss loss) {
        if (!Times.before(loss.from(), candidate.start().from())) {
            return Mono.just(loss.why());
        }
        return Mono.justOrEmpty(removedShards(candidate.then(), now))
                .switchIfEmpty(Oplogs.skip(
                                cluster, candidate.snapshot(), candidate.then().shards())
                        .filter(Boolean::booleanValue)
                        .map(hole -> "the oplog has a hole there, as when disks are put back to an earlier state"));
    }

    private static BsonTimestamp after(Manifest backup) {
        return Times.next(requireNonNull(backup.clusterTime()));
    }
}
