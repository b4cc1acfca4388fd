package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.changes.Change;
import dev.shardkit.changes.ChangeFeed;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Query;
import dev.shardkit.support.Permits;
import dev.shardkit.support.Waits;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** What the job has seen applications and servers do that bears on when, and behind which fence, it may cut over. */
final class Activity {
    private static final Duration PERIOD = Duration.ofSeconds(2);

    /** A statement is counted when it ends, which can be just after its event has arrived. */
    private static final Duration COUNTING_DELAY = Duration.ofMillis(100);

    /** Drivers send a write again after an election, and the record that makes that safe does not follow the rename. */
    private static final Duration AFTER_ELECTION = Duration.ofSeconds(15);

    private final Cluster cluster;
    private final Namespace name;
    private final Permits oneAtATime = new Permits(1);
    private volatile boolean deletes;
    private volatile boolean multiUpdates;
    private volatile long calmFrom = System.nanoTime();
    private volatile @Nullable Baseline baseline;

    /** A shard's primary, and how many write statements it has run on the collection. */
    private record Counter(String host, long writes) {}

    /** @param updates how many documents have been updated since {@code time}, outside transactions */
    private record Baseline(Map<String, Counter> counters, BsonTimestamp time, AtomicLong updates) {}

    Activity(Cluster cluster, Job job) {
        this.cluster = cluster;
        this.name = job.name();
        this.deletes = job.has(Job.SEEN_DELETES);
        this.multiUpdates = job.has(Job.SEEN_MULTI);
    }

    void observe(Change change) {
        Baseline since = baseline;
        if (change.isDelete()) {
            deletes = true;
        } else if (since != null
                && change.type().equals("update")
                && !change.inTransaction()
                && change.time().compareTo(since.time()) > 0) {
            since.updates().incrementAndGet();
        }
    }

    /** Runs until it is cancelled. */
    Mono<Void> run() {
        return Waits.forever(sample(), PERIOD);
    }

    /** No event says that it is one of many. A long update is seen running; short ones change more documents than there were statements. */
    Mono<Void> sample() {
        Mono<Void> running = new Operations(cluster)
                .matching(Operations.multiUpdate(name))
                .filter(found -> !found.isEmpty())
                .doOnNext(found -> multiUpdates = true)
                .then();
        Mono<Void> counted = Mono.defer(() -> {
            Baseline last = baseline;
            long updates = last == null ? 0 : last.updates().get();
            return Mono.delay(updates == 0 ? Duration.ZERO : COUNTING_DELAY)
                    .then(counters())
                    .doOnNext(now -> judge(last == null ? now : last.counters(), now, updates))
                    .zipWhen(now -> ChangeFeed.now(cluster), (now, time) -> new Baseline(now, time, new AtomicLong()))
                    .doOnNext(next -> baseline = next)
                    .then();
        });
        return oneAtATime.with(Mono.when(running, counted)).onErrorComplete();
    }

    /** The job's fields for what has been seen. */
    BsonDocument seen() {
        return doc(Job.SEEN_DELETES, deletes ? true : null, Job.SEEN_MULTI, multiUpdates ? true : null);
    }

    boolean electedLately() {
        return System.nanoTime() - calmFrom < 0;
    }

    private void judge(Map<String, Counter> before, Map<String, Counter> now, long updates) {
        boolean elected = before.entrySet().stream().anyMatch(was -> {
            Counter is = now.getOrDefault(was.getKey(), was.getValue());
            return !is.host().equals(was.getValue().host())
                    || is.writes() < was.getValue().writes();
        });
        if (elected) {
            calmFrom = System.nanoTime() + AFTER_ELECTION.toNanos();
        } else if (before.keySet().equals(now.keySet()) && updates > writes(now) - writes(before)) {
            multiUpdates = true;
        }
    }

    private static long writes(Map<String, Counter> counters) {
        return counters.values().stream().mapToLong(Counter::writes).sum();
    }

    private Mono<Map<String, Counter>> counters() {
        Query stats = Query.aggregate(
                name.database(),
                name.collection(),
                doc("$collStats", doc("latencyStats", doc())),
                doc("$project", doc("shard", 1, "host", 1, "writes", "$latencyStats.writes.ops")));
        return cluster.servers()
                .query(stats)
                .map(shards -> shards.stream()
                        .collect(Collectors.toMap(
                                shard -> Documents.text(shard, "shard"),
                                shard -> new Counter(
                                        Documents.text(shard, "host"), Documents.number(shard, "writes")))));
    }
}
