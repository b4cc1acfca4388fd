package dev.shardkit.history;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Stored;
import dev.shardkit.changes.Change;
import dev.shardkit.changes.Times;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Finds the times at which a collection lost many documents. It goes by each two consecutive seconds, so a burst starts
 * no later than its first delete, and a trickle of ordinary deletes is none.
 */
final class Bursts {
    private final String source;
    private final ChangesRequest request;
    private final Map<Namespace, Counter> counters = new HashMap<>();
    private final List<Deletes> found = new ArrayList<>();

    /** @param transactional whether any of them was part of a transaction */
    private record Deletes(Namespace name, BsonTimestamp first, BsonTimestamp last, long count, boolean transactional) {
        Deletes plus(Deletes later) {
            return new Deletes(name, first, later.last, count + later.count, transactional || later.transactional);
        }
    }

    /** One collection's deletes in the second that is being counted, in the one before, and in a burst that has that one. */
    private final class Counter {
        Deletes second;

        @Nullable
        Deletes previous;

        @Nullable
        Deletes burst;

        Counter(Deletes first) {
            second = first;
        }

        void add(Deletes delete) {
            long elapsed = Times.seconds(delete.first()) - Times.seconds(second.first());
            if (elapsed == 0) {
                second = second.plus(delete);
                return;
            }
            endSecond();
            if (elapsed > 1) {
                endBurst();
            }
            previous = elapsed == 1 ? second : null;
            second = delete;
        }

        void endSecond() {
            Deletes both = previous == null ? second : previous.plus(second);
            if (both.count() < request.minDeletes()) {
                endBurst();
            } else {
                burst = burst == null ? both : burst.plus(second);
            }
        }

        void endBurst() {
            if (burst != null) {
                found.add(burst);
            }
            burst = null;
        }
    }

    private Bursts(Timeline line, ChangesRequest request) {
        this.source = line.last().origin().hosts();
        this.request = request;
    }

    static Flux<Incident> in(Timeline line, ChangesRequest request) {
        Bursts bursts = new Bursts(line, request);
        return Change.joined(line.slices(request.since().time(), request.until().time())
                        .filter(slice -> slice.piece().deletes() > 0)
                        .concatMap(Timeline.Slice::events, 0))
                .doOnNext(changes -> changes.stream().filter(Change::isDelete).forEach(bursts::add))
                .thenMany(Flux.defer(() -> Flux.fromIterable(bursts.finish())))
                .concatMap(burst -> bursts.incident(line, burst));
    }

    private void add(Change delete) {
        Namespace name = Stored.userName(delete.namespace());
        Deletes one = new Deletes(name, delete.time(), delete.time(), 1, delete.inTransaction());
        Counter counter = counters.get(name);
        if (counter != null) {
            counter.add(one);
        } else if (request.selection().matches(name)) {
            counters.put(name, new Counter(one));
        }
    }

    private List<Deletes> finish() {
        counters.values().forEach(counter -> {
            counter.endSecond();
            counter.endBurst();
        });
        return found;
    }

    /** A transaction is restored whole once it has any event, so the time must be before its first on any shard. */
    private Mono<Incident> incident(Timeline line, Deletes burst) {
        BsonTimestamp before = Times.previous(burst.first());
        Incident incident = new Incident(
                Incident.Type.DELETES,
                source,
                burst.name().toString(),
                burst.first(),
                burst.last(),
                before,
                null,
                burst.count());
        return !burst.transactional()
                ? Mono.just(incident)
                : Straddlers.at(line, Times.EARLIEST, before)
                        .map(open -> open.transactions().isEmpty()
                                ? incident
                                : incident.restoredAt(Times.previous(open.first())));
    }
}
