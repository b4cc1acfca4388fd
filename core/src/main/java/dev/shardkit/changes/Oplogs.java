package dev.shardkit.changes;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.ReadPreference;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.Servers;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import reactor.core.publisher.Mono;

/**
 * Notices a deployment whose disks have been put back to an earlier state. It keeps its identity and its change streams
 * open without an error, but no event tells of the writes that were undone. All that shows is a hole in its oplog.
 */
public final class Oplogs {
    /** A primary with nothing else to write makes a note every 10 s. */
    private static final int IDLE_SECONDS = 12;

    private static final Duration LIMIT = Duration.ofSeconds(8);

    private Oplogs() {}

    /**
     * Whether an oplog that starts before a snapshot's time has nothing at that time. A router shows no oplog, so shards that
     * cannot be asked themselves count as having no hole.
     *
     * @param shards those that the deployment had then
     */
    public static Mono<Boolean> skip(Cluster cluster, BsonTimestamp snapshot, List<String> shards) {
        if (!cluster.sharded()) {
            // The snapshots of a replica set are at the time of an entry.
            return skips(Mono.just(cluster.servers()), snapshot, snapshot);
        }
        BsonTimestamp soon = new BsonTimestamp(snapshot.getTime() + IDLE_SECONDS, 0);
        return cluster.shards()
                .flatMapIterable(Function.identity())
                .filter(shard -> shards.contains(shard.name()))
                .flatMap(shard -> skips(cluster.direct(shard, ReadPreference.primary()), snapshot, soon))
                .hasElement(true);
    }

    private static Mono<Boolean> skips(Mono<Servers> members, BsonTimestamp from, BsonTimestamp to) {
        return members.flatMap(servers -> Mono.zip(
                        first(servers, doc()),
                        first(servers, doc("ts", doc("$gte", from))),
                        (oldest, next) -> oldest.compareTo(from) < 0 && next.compareTo(to) > 0))
                .timeout(LIMIT)
                .onErrorComplete()
                .defaultIfEmpty(false);
    }

    private static Mono<BsonTimestamp> first(Servers servers, BsonDocument filter) {
        return servers.query(Query.find("local", "oplog.rs", filter).with(doc("limit", 1, "projection", doc("ts", 1))))
                .flatMap(found -> Mono.justOrEmpty(found.stream().findFirst()))
                .map(entry -> entry.getTimestamp("ts"));
    }
}
