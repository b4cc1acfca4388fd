package dev.shardkit.history;

import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Value;
import dev.shardkit.changes.Change;
import dev.shardkit.changes.Times;
import dev.shardkit.cluster.Topology;
import dev.shardkit.repository.Recording;
import dev.shardkit.support.Blocking;
import dev.shardkit.support.DiskSorter;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.bson.BsonTimestamp;
import reactor.core.publisher.Mono;

/**
 * The transactions that have events both by some time and after it. Each shard stamps its part of a transaction when it
 * hears of the commit, which is later than the time from which snapshots see all of it. So one event by that time shows
 * that the whole transaction belongs to the state there.
 *
 * @param first the time of the earliest event of any of them, or the time itself
 * @param last that of the latest
 */
record Straddlers(Set<ByteBuffer> transactions, BsonTimestamp first, BsonTimestamp last) {
    /** The times between which all their events lie. */
    private record Window(BsonTimestamp from, BsonTimestamp to) {
        /** @param settled every transaction that has an event by then has all its events before {@code bound} */
        Window narrowed(BsonTimestamp time, BsonTimestamp settled, BsonTimestamp bound) {
            return new Window(
                    Times.before(time, bound) ? from : Times.max(from, settled),
                    Times.before(settled, time) ? to : Times.min(to, bound));
        }
    }

    /** @param since transactions with an event before this do not matter */
    static Mono<Straddlers> at(Timeline line, BsonTimestamp since, BsonTimestamp time) {
        if (line.last().origin().topology() != Topology.SHARDED) {
            return Mono.just(new Straddlers(Set.of(), time, time));
        }
        Window wide = new Window(since, line.until());
        for (Recording recording : line.recordings()) {
            wide = wide.narrowed(time, recording.settled(), recording.until());
        }
        return line.slices(wide.from(), wide.to())
                .map(Timeline.Slice::piece)
                .reduce(wide, (window, piece) -> window.narrowed(time, piece.settled(), piece.from()))
                .flatMap(window -> Mono.using(
                        DiskSorter::new,
                        sorter -> Change.joined(line.events(window.from(), window.to()))
                                .concatMap(changes -> Blocking.run(() -> add(changes, sorter)), 1)
                                .then(Blocking.call(() -> among(sorter.sorted(), time)))));
    }

    boolean include(Change change) {
        return change.inTransaction() && transactions.contains(ByteBuffer.wrap(transaction(change)));
    }

    private static void add(List<Change> changes, DiskSorter sorter) {
        changes.stream()
                .filter(Change::inTransaction)
                .forEach(change -> sorter.add(
                        transaction(change),
                        ByteBuffer.allocate(Long.BYTES)
                                .putLong(change.time().getValue())
                                .array()));
    }

    private static Straddlers among(Iterator<DiskSorter.Entry> events, BsonTimestamp time) {
        Set<ByteBuffer> found = new HashSet<>();
        BsonTimestamp first = time;
        BsonTimestamp last = time;
        byte[] transaction = DiskSorter.NOTHING;
        BsonTimestamp start = time;
        BsonTimestamp end = time;
        while (events.hasNext()) {
            DiskSorter.Entry event = events.next();
            BsonTimestamp at = new BsonTimestamp(ByteBuffer.wrap(event.value()).getLong());
            boolean same = Arrays.equals(transaction, event.key());
            transaction = event.key();
            start = same ? Times.min(start, at) : at;
            end = same ? Times.max(end, at) : at;
            if (!Times.before(time, start) && Times.before(time, end)) {
                found.add(ByteBuffer.wrap(transaction));
                first = Times.min(first, start);
                last = Times.max(last, end);
            }
        }
        return new Straddlers(found, first, last);
    }

    private static byte[] transaction(Change change) {
        Value session = requireNonNull(change.get("lsid"));
        Value number = requireNonNull(change.get("txnNumber"));
        return ByteBuffer.allocate(session.size() + number.size())
                .put(session.bytes(), session.at(), session.size())
                .put(number.bytes(), number.at(), number.size())
                .array();
    }
}
