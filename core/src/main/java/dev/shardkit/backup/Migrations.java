package dev.shardkit.backup;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;

import com.mongodb.ReadPreference;
import dev.shardkit.bson.Documents;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.cluster.Snapshot;
import dev.shardkit.routing.Key;
import dev.shardkit.routing.RoutingTable;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Mono;

/** Finds the chunks that have moved. No change event tells of those. */
final class Migrations {
    private Migrations() {}

    /** A part of a shard key's space. */
    record Moved(Key min, Key max) {}

    /**
     * At least those that moved between a time and now; no answer if the collection or its key is not what it was.
     *
     * @param then where the chunks were at that time. A migration takes its time before it commits, so that alone can be too early
     */
    static Mono<List<Moved>> since(Cluster cluster, BsonBinary collection, BsonTimestamp time, RoutingTable then) {
        Query query = Query.find("config", "chunks", doc("uuid", collection))
                .with(doc(
                        "sort",
                        doc("min", 1),
                        "projection",
                        doc("min", 1, "max", 1, "shard", 1, "onCurrentShardSince", 1, "history", doc("$slice", 1))));
        return Snapshot.now(cluster, ReadPreference.primary())
                .flatMap(now -> now.metadata(query))
                .retryWhen(Faults.retry(3, ServerError.is(ServerError.SNAPSHOT_TOO_OLD)))
                .filter(chunks -> !chunks.isEmpty()
                        && chunks.get(0).getDocument("min").size()
                                == then.key().fields().size())
                .map(chunks -> {
                    List<Moved> moved = new ArrayList<>();
                    NavigableSet<Key> starts = then.spans().stream()
                            .map(RoutingTable.Span::min)
                            .collect(Collectors.toCollection(TreeSet::new));
                    for (RawBsonDocument chunk : chunks) {
                        Key min = Key.ofBound(raw(chunk.getDocument("min")));
                        Key max = Key.ofBound(raw(chunk.getDocument("max")));
                        if (arrivedAfter(chunk, time)
                                || !then.owner(min).equals(Documents.text(chunk, "shard"))
                                || !starts.subSet(min, false, max, false).isEmpty()) {
                            boolean adjoins = !moved.isEmpty()
                                    && moved.get(moved.size() - 1).max().compareTo(min) == 0;
                            moved.add(new Moved(
                                    adjoins ? moved.remove(moved.size() - 1).min() : min, max));
                        }
                    }
                    return moved;
                });
    }

    private static boolean arrivedAfter(RawBsonDocument chunk, BsonTimestamp time) {
        return Stream.concat(
                        Stream.ofNullable(chunk.get("onCurrentShardSince")),
                        Documents.list(chunk, "history").stream().map(move -> move.get("validAfter")))
                .anyMatch(arrival -> arrival instanceof BsonTimestamp at && at.compareTo(time) > 0);
    }
}
