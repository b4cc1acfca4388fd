package dev.shardkit.cluster;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.ReadPreference;
import dev.shardkit.bson.Documents;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** One cluster time to read at, and the waits that make reads at that time whole. A standalone server has none. */
public final class Snapshot {
    private final Cluster cluster;
    private final ReadPreference preference;
    private final @Nullable BsonTimestamp time;
    private final @Nullable BsonDocument clusterTime;
    private final Map<Object, Mono<Void>> settled;
    private final boolean live;

    private Snapshot(
            Cluster cluster,
            ReadPreference preference,
            @Nullable BsonTimestamp time,
            @Nullable BsonDocument clusterTime) {
        this.cluster = cluster;
        this.preference = preference;
        this.time = time;
        this.clusterTime = clusterTime;
        this.settled = new ConcurrentHashMap<>();
        this.live = false;
    }

    private Snapshot(Snapshot outlived) {
        this.cluster = outlived.cluster;
        this.preference = outlived.preference;
        this.time = outlived.time;
        this.clusterTime = outlived.clusterTime;
        this.settled = outlived.settled;
        this.live = true;
    }

    /** A time no earlier than any write that has been acknowledged. */
    public static Mono<Snapshot> now(Cluster cluster, ReadPreference preference) {
        if (cluster.topology() == Topology.STANDALONE) {
            return Mono.just(new Snapshot(cluster, preference, null, null));
        }
        return clock(cluster, forMetadata(cluster, preference)).map(reply -> {
            BsonDocument signed = Documents.detach(reply.getDocument("$clusterTime"));
            // A replica set's clock can be ahead of its last write, and a read there would wait for the next one.
            BsonTimestamp time =
                    cluster.sharded() ? signed.getTimestamp("clusterTime") : reply.getTimestamp("operationTime");
            return new Snapshot(cluster, preference, time, signed);
        });
    }

    /** A moment that has passed, given a signed {@code $clusterTime} that is no earlier. */
    public static Snapshot of(Cluster cluster, BsonTimestamp time, BsonDocument clusterTime) {
        return new Snapshot(cluster, ReadPreference.primary(), time, clusterTime);
    }

    /** A router learns of other routers' writes only from the shards, and this command makes it ask them all. */
    static Mono<RawBsonDocument> clock(Cluster cluster, ReadPreference preference) {
        return cluster.servers()
                .run("admin", doc("listDatabases", 1, "nameOnly", true), preference)
                .retryWhen(Faults.retry());
    }

    private static ReadPreference forMetadata(Cluster cluster, ReadPreference preference) {
        return cluster.sharded() || preference.equals(ReadPreference.primary())
                ? ReadPreference.primary()
                : ReadPreference.primaryPreferred();
    }

    public @Nullable BsonTimestamp time() {
        return time;
    }

    /** Which members serve the documents. */
    public ReadPreference preference() {
        return preference;
    }

    /** The same moment, read from primaries. */
    public Snapshot fromPrimaries() {
        return new Snapshot(cluster, ReadPreference.primary(), time, clusterTime);
    }

    /** Stands in for this snapshot where the servers cannot give it: reads see it and whatever has followed. */
    public Snapshot outlived() {
        return new Snapshot(this);
    }

    /** Whether it has been {@link #outlived}. */
    public boolean live() {
        return live;
    }

    /** The query, reading as of this snapshot. */
    public Query at(Query query) {
        return live ? after(query) : concerned(query, doc("level", "snapshot", "atClusterTime", time));
    }

    /** The query, reading what a majority holds now, which is no older than this snapshot. */
    public Query after(Query query) {
        return concerned(query, doc("level", "majority", "afterClusterTime", time));
    }

    /** Reads the catalog or the config database as of this snapshot. */
    public Mono<List<RawBsonDocument>> metadata(Query query) {
        return cluster.servers().query(at(query.preferring(forMetadata(cluster, preference))));
    }

    /** Picks one of {@code servers} and waits until a cursor there sees every transaction whole. */
    public Mono<Node> settledNode(Servers servers) {
        return settled(servers, servers.pick(preference));
    }

    /** The same wait for a given one of them. */
    public Mono<Node> settled(Servers servers, Mono<Node> chosen) {
        boolean routers = cluster.sharded() && servers == cluster.servers();
        return chosen.delayUntil(node -> {
            if (time == null) {
                return Mono.empty();
            }
            return routers
                    ? settled.computeIfAbsent(servers, key -> PreparedTransactions.throughRouter(cluster, this))
                    : settled.computeIfAbsent(node, key -> PreparedTransactions.onNode(node, this));
        });
    }

    private Query concerned(Query query, BsonDocument readConcern) {
        return time == null
                ? query
                : query.with(doc("readConcern", readConcern)).gossiping(clusterTime);
    }
}
