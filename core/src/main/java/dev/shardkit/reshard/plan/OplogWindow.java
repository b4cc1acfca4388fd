package dev.shardkit.reshard.plan;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.ReadPreference;
import dev.shardkit.changes.ChangeFeed;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.ServerError;
import java.time.Duration;
import java.util.List;
import org.bson.BsonTimestamp;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * How far back every shard's oplog reaches. No router can read an oplog, so this opens change streams in the past. The
 * server accepts any time while its oplog has never dropped an entry.
 */
enum OplogWindow {
    AN_HOUR(Duration.ofHours(1)),
    TEN_MINUTES(Duration.ofMinutes(10)),
    TEN_SECONDS(Duration.ofSeconds(10)),
    TOO_SHORT(Duration.ZERO);

    /** A shard refuses at the first entry that it reads, so a stream that stays quiet this long was accepted. */
    private static final Duration PATIENCE = Duration.ofMillis(200);

    /** A cursor is killed in the background, and the connection must outlast that or the shards read on. */
    private static final Duration CLOSING = Duration.ofMillis(50);

    private final Duration atLeast;

    OplogWindow(Duration atLeast) {
        this.atLeast = atLeast;
    }

    static Mono<OplogWindow> probe(Cluster cluster, BsonTimestamp now) {
        return Flux.just(AN_HOUR, TEN_MINUTES, TEN_SECONDS)
                .concatMap(window -> window.ifReached(cluster, now))
                .next()
                .defaultIfEmpty(TOO_SHORT);
    }

    private Mono<OplogWindow> ifReached(Cluster cluster, BsonTimestamp now) {
        BsonTimestamp then = new BsonTimestamp((int) (now.getTime() - atLeast.toSeconds()), 0);
        // Any event will do, and the first ends the probe: a stream that waits for a rare one reads the whole oplog.
        Query stream = Query.aggregate(
                        "admin",
                        null,
                        doc("$changeStream", doc("allChangesForCluster", true, "startAtOperationTime", then)),
                        doc("$project", doc("_id", 1)))
                .with(doc("cursor", doc("batchSize", 1), "comment", ChangeFeed.COMMENT));
        return cluster.servers()
                .pick(ReadPreference.primary())
                .flatMapMany(node -> node.tail(stream, 1, () -> PATIENCE)
                        .takeUntil(reply -> reply.batch().count() > 0)
                        .take(2))
                .then(Mono.delay(CLOSING))
                .thenReturn(this)
                .retryWhen(Faults.retry())
                .onErrorComplete(ServerError.is(ServerError.HISTORY_LOST));
    }

    List<String> problems() {
        return this == TOO_SHORT
                ? List.of(
                        "A shard's oplog is full and holds under ten seconds of writes, so the job could lose its place in it at any moment. Enlarge it with replSetResizeOplog.")
                : List.of();
    }

    List<String> warnings() {
        return this == AN_HOUR || this == TOO_SHORT
                ? List.of()
                : List.of(
                        "A shard's oplog holds under " + (this == TEN_SECONDS ? "ten minutes" : "an hour")
                                + " of writes, and the copy will shorten that. A job that is down for longer cannot resume. replSetResizeOplog enlarges it.");
    }
}
