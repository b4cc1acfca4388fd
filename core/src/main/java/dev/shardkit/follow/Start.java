package dev.shardkit.follow;

import static java.util.Objects.requireNonNull;

import dev.shardkit.catalog.Selection;
import dev.shardkit.changes.Times;
import dev.shardkit.history.History;
import dev.shardkit.history.Timeline;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Origin;
import dev.shardkit.repository.Recording;
import dev.shardkit.support.Words;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;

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
    /**
     * Where the last recording ended; else at the latest backup; else now.
     *
     * @param lost the oplog is known not to reach back to this time
     */
    static Start choose(History history, Origin origin, Selection selection, BsonTimestamp lost, BsonTimestamp now) {
        Optional<Timeline> line = history.timelines().stream()
                .filter(each -> each.first().series().equals(List.of(origin.id(), selection)))
                .max(Comparator.comparing(Timeline::until));
        List<Manifest> backups = history.listing().backups().stream()
                .filter(backup -> Timeline.fits(origin, selection, backup))
                .toList();
        BsonTimestamp until = line.map(Timeline::until).orElse(Times.EARLIEST);
        String gap = null;
        if (line.isPresent()) {
            Recording last = line.get().last();
            gap = obstacle(last.origin(), until, origin, lost);
            if (gap == null) {
                BsonTimestamp first = line.get().first().from();
                return new Start(
                        until,
                        last.id(),
                        null,
                        backups.stream().anyMatch(backup -> !Times.before(after(backup), first)));
            }
        }
        if (!backups.isEmpty() && Times.before(until, after(backups.get(backups.size() - 1)))) {
            Manifest latest = backups.get(backups.size() - 1);
            String obstacle = obstacle(latest.origin(), after(latest), origin, lost);
            if (obstacle == null) {
                return new Start(after(latest), null, gap, true);
            }
            gap = Objects.requireNonNullElse(gap, obstacle);
        }
        // Strictly after the last recording, which would otherwise pass for being continued.
        return new Start(Times.next(Times.max(now, until)), null, gap, false);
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

    private static @Nullable String obstacle(Origin then, BsonTimestamp from, Origin now, BsonTimestamp lost) {
        return Times.before(lost, from)
                ? removedShards(then, now)
                : "the oplog had lost these changes before follow read them";
    }

    private static BsonTimestamp after(Manifest backup) {
        return Times.next(requireNonNull(backup.clusterTime()));
    }
}
