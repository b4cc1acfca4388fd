package dev.shardkit.cluster;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.ReadPreference;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Waits;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Waits out the cross-shard transactions that were prepared by a snapshot's time. The first batch of a cursor waits for
 * such a transaction, but {@code getMore} reads past it, and so would miss one shard's half of a commit that belongs in
 * the snapshot. Each wait is made once and then remembered; a failed one is made again.
 */
final class PreparedTransactions {
    private static final Duration LIMIT = Duration.ofSeconds(90);
    private static final Duration PAUSE = Duration.ofMillis(10);
    private static final Duration FOREVER = Duration.ofMillis(Long.MAX_VALUE);

    /** A router draws among the members that fit, and this many draws a member all but surely find each of them. */
    private static final int DRAWS_PER_MEMBER = 12;

    /** Allows for members of priority 0, which routers read from although {@code config.shards} may not list them. */
    private static final int UNLISTED_MEMBERS = 2;

    private static final int PARALLEL_DRAWS = 2;

    private PreparedTransactions() {}

    /** The first read returns only once this member has applied every prepare up to the snapshot's time. */
    static Mono<Void> onNode(Node node, Snapshot snapshot) {
        Query caughtUp =
                snapshot.after(Query.find("admin", "system.version", doc()).with(doc("limit", 1)));
        Query prepared = Query.find(
                        "config",
                        "transactions",
                        doc("state", "prepared", "lastWriteOpTime.ts", doc("$lte", snapshot.time())))
                .with(doc("limit", 1, "readConcern", doc("level", "local")));
        return remember(
                node.documents(caughtUp)
                        .then(until(node.documents(prepared).hasElements().map(some -> !some))),
                FOREVER);
    }

    /** Reading the catalog was the read at the snapshot's time on every primary. */
    static Mono<Void> throughRouter(Cluster cluster, Snapshot snapshot) {
        Query query = Query.aggregate(
                "admin",
                null,
                doc("$currentOp", doc("allUsers", true, "idleSessions", true)),
                doc("$match", doc("transaction.timePreparedMicros", doc("$exists", true))),
                doc("$project", doc("shard", 1, "lsid", 1, "transaction.parameters.txnNumber", 1)));
        Mono<List<RawBsonDocument>> prepared = cluster.servers()
                .query(query)
                .onErrorMap(
                        ServerError.is(ServerError.UNAUTHORIZED),
                        e -> new ShardkitException(
                                "Reading through mongos needs the inprog privilege, to wait for open transactions. Grant the role clusterMonitor.",
                                e));
        Mono<Void> primaries = remember(
                prepared.flatMap(first ->
                        first.isEmpty() ? Mono.empty() : until(prepared.map(now -> Collections.disjoint(first, now)))),
                FOREVER);
        if (snapshot.preference().equals(ReadPreference.primary())) {
            return primaries;
        }
        // Which members fit can change, as when one comes back, so that wait is remembered only for a moment.
        Mono<BsonTimestamp> ended = primaries
                .then(Snapshot.clock(cluster, ReadPreference.primary()))
                .map(reply -> reply.getDocument("$clusterTime").getTimestamp("clusterTime"))
                .cacheInvalidateIf(time -> false);
        return remember(
                Mono.zip(ended, cluster.shards())
                        .flatMap(known -> membersReach(cluster, snapshot.preference(), known.getT1(), known.getT2())),
                Duration.ofSeconds(1));
    }

    /**
     * A secondary can hold a transaction prepared that has ended on its primary, and a router cannot be told which one to
     * ask. So it is asked again and again for a read on every shard after {@code time}.
     */
    private static Mono<Void> membersReach(
            Cluster cluster, ReadPreference preference, BsonTimestamp time, List<Shard> shards) {
        Query onEveryShard = Query.aggregate(
                        "admin", null, doc("$currentOp", doc("allUsers", true)), doc("$count", "n"))
                .with(doc("readConcern", doc("level", "local", "afterClusterTime", time)))
                .preferring(preference);
        int members = UNLISTED_MEMBERS
                + shards.stream().mapToInt(Shard::members).max().orElse(1);
        return Flux.range(0, DRAWS_PER_MEMBER * members)
                .flatMap(draw -> cluster.servers().query(onEveryShard), PARALLEL_DRAWS)
                .then();
    }

    private static Mono<Void> until(Mono<Boolean> gone) {
        return Waits.until(gone, PAUSE)
                .timeout(
                        LIMIT,
                        Mono.error(
                                () -> new ShardkitException(
                                        "A cross-shard transaction has stayed prepared for " + LIMIT.toSeconds()
                                                + " s, so no snapshot is whole. Check that every shard has a primary, then run the command again.")));
    }

    private static Mono<Void> remember(Mono<Void> wait, Duration how) {
        return wait.cache(none -> how, error -> Duration.ZERO, () -> how);
    }
}
