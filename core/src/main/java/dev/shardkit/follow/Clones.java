package dev.shardkit.follow;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.changes.Change;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Query;
import java.time.Duration;
import java.util.List;
import org.bson.BsonBoolean;
import org.bson.BsonTimestamp;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Marks the {@code create} event of a collection that {@code cloneCollectionAsCapped} fills. No event shows those inserts, so
 * a replay would give it empty. Only replica sets have that command, and there the oplog tells.
 */
final class Clones {
    /** The command goes straight from the one to the other. */
    private static final int SECONDS_TO_FIRST_INSERT = 5;

    private static final Duration HEAD_START = Duration.ofMillis(300);

    private Clones() {}

    static Mono<List<Change>> marked(Cluster cluster, List<Change> changes) {
        if (cluster.sharded() || changes.stream().noneMatch(Clones::createsCapped)) {
            return Mono.just(changes);
        }
        return Flux.fromIterable(changes)
                .concatMap(change -> createsCapped(change) ? mark(cluster, change) : Mono.just(change))
                .collectList()
                .delaySubscription(HEAD_START);
    }

    private static boolean createsCapped(Change change) {
        return change.type().equals("create") && Documents.flag(change.description(), "capped");
    }

    private static Mono<Change> mark(Cluster cluster, Change create) {
        BsonTimestamp soon = new BsonTimestamp(create.time().getTime() + SECONDS_TO_FIRST_INSERT, 0);
        Query hidden = Query.find(
                        "local",
                        "oplog.rs",
                        doc(
                                "ts",
                                doc("$gt", create.time(), "$lt", soon),
                                "fromMigrate",
                                true,
                                "ui",
                                create.collection()))
                .with(doc("limit", 1, "projection", doc("ts", 1)));
        return cluster.servers()
                .query(hidden)
                .map(found -> found.isEmpty()
                        ? create
                        : new Change(Documents.with(create.event(), Change.CLONED, BsonBoolean.TRUE)));
    }
}
