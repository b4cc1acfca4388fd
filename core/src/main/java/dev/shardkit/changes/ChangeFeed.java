package dev.shardkit.changes;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import com.mongodb.ReadPreference;
import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Reserved;
import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.Reply;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.cluster.Snapshot;
import dev.shardkit.support.Waits;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A change stream, driven by hand so that even an empty reply tells how far it has read. It reopens itself after a
 * fault, and after the collection is dropped or renamed.
 */
public final class ChangeFeed {
    /** Tells our streams from applications'. */
    public static final String COMMENT = "shardkit";

    private static final int EVENTS_PER_PAGE = 8000;
    private static final int RETRY_CHANGE_STREAM = 234;

    private final Cluster cluster;
    private final String database;
    private final @Nullable String collection;
    private final boolean wholeCluster;
    private final boolean reconnects;
    private final List<BsonDocument> stages;

    /**
     * @param position every event before its time has been delivered, in this page or an earlier one
     * @param behind whether there is a backlog. A short page does not rule that out: a router ends it when any shard's part is used up
     */
    record Page(Batch events, Snapshot position, RawBsonDocument token, boolean behind) {
        List<Change> changes() {
            return events.documents().stream().map(Change::new).toList();
        }

        BsonTimestamp time() {
            return requireNonNull(position.time());
        }
    }

    /**
     * @param collection none for the whole database
     * @param stages what to do to events on the server. Whole ones can be too large to send
     */
    public ChangeFeed(Cluster cluster, String database, @Nullable String collection, BsonDocument... stages) {
        this(cluster, database, collection, false, true, List.of(stages));
    }

    private ChangeFeed(
            Cluster cluster,
            String database,
            @Nullable String collection,
            boolean wholeCluster,
            boolean reconnects,
            List<BsonDocument> stages) {
        this.reconnects = reconnects;
        this.cluster = cluster;
        this.database = database;
        this.collection = collection;
        this.wholeCluster = wholeCluster;
        this.stages = stages;
    }

    /**
     * The events of at least the selection's databases, those of buckets and {@code system.js} among them. No stream
     * shows {@code admin}.
     */
    public static ChangeFeed ofCluster(Cluster cluster, Selection selection, BsonDocument... stages) {

        BsonDocument match = selection
                .databases()
                .map(names -> doc("$or", List.of(doc("ns.db", doc("$in", names)), doc("to.db", doc("$in", names)))))
                .orElse(doc("ns.db", doc("$ne", Reserved.DATABASE)));
        return new ChangeFeed(
                cluster,
                "admin",
                null,
                true,
                true,
                Stream.concat(Stream.of(doc("$match", match)), Stream.of(stages))
                        .toList());
    }

    /** The same, but failing when it loses its server, for a caller that must check whether what answers next is the same. */
    public ChangeFeed untilFault() {
        return new ChangeFeed(cluster, database, collection, wholeCluster, false, stages);
    }

    /** The time of the latest write that has been acknowledged, or a later one. */
    public static Mono<BsonTimestamp> now(Cluster cluster) {
        return Snapshot.now(cluster, ReadPreference.primary()).map(now -> requireNonNull(now.time()));
    }

    /**
     * A router holds events back until every shard, and the config servers, have committed something later. A note does
     * that on the shards. The config servers make one when asked to read at a later time, and commit it at once when a
     * write, even of nothing, waits for a majority.
     */
    public static Mono<Void> nudge(Cluster cluster) {
        BsonDocument committed = doc("w", "majority", "wtimeout", 1000);
        BsonDocument nothing = doc("q", doc("_id", doc("$in", List.of())), "u", doc("$set", doc("unused", true)));
        return cluster.servers()
                .run("admin", doc("appendOplogNote", 1, "data", doc("shardkit", 1), "writeConcern", committed))
                .filter(noted -> cluster.sharded())
                .map(noted -> doc(
                        "level",
                        "local",
                        "afterClusterTime",
                        noted.getDocument("$clusterTime").get("clusterTime")))
                .flatMap(later -> cluster.servers()
                        .run("config", doc("find", "version", "singleBatch", true, "readConcern", later)))
                .flatMap(read -> cluster.servers()
                        .run(
                                "config",
                                doc("update", "settings", "updates", List.of(nothing), "writeConcern", committed)))
                .then()
                .onErrorComplete(
                        error -> !ServerError.is(ServerError.UNAUTHORIZED).test(error));
    }

    /** The events from {@code start} on, up to the present at least. */
    public Flux<Change> untilNow(BsonTimestamp start) {
        return now(cluster)
                .flatMapMany(end -> from(new Recorder.Place(start, null), () -> Hurry.HURRIED)
                        .mergeWith(Waits.forever(nudge(cluster), Hurry.HURRIED.multipliedBy(5)))
                        .takeUntil(page -> page.time().compareTo(end) > 0)
                        .concatMapIterable(Page::changes, 1));
    }

    /** @param wait how long the servers may hold an empty page back */
    Flux<Page> from(Recorder.Place start, Supplier<Duration> wait) {
        return Flux.defer(() -> {
            AtomicReference<BsonDocument> place = new AtomicReference<>(
                    start.token() == null
                            ? doc("startAtOperationTime", start.time())
                            : doc("startAfter", start.token()));
            return cluster.servers()
                    .pick(ReadPreference.primary())
                    .flatMapMany(node -> node.tail(query(requireNonNull(place.get())), EVENTS_PER_PAGE, wait))
                    .map(reply -> {
                        Reply.Resume resume = requireNonNull(reply.resume());
                        place.set(doc("startAfter", resume.token()));
                        BsonTimestamp time = timeOf(resume.token());
                        int secondsBehind =
                                resume.clusterTime().getTimestamp("clusterTime").getTime() - time.getTime();
                        return new Page(
                                reply.batch(),
                                Snapshot.of(cluster, time, resume.clusterTime()),
                                resume.token(),
                                secondsBehind > 2 || reply.batch().count() >= EVENTS_PER_PAGE / 8);
                    })
                    .repeat()
                    .retryWhen(Faults.retry(15, this::resumable).transientErrors(true));
        });
    }

    private boolean resumable(Throwable error) {
        return (reconnects && Faults.passing(error))
                || ServerError.is(RETRY_CHANGE_STREAM, ServerError.COLLECTION_GONE)
                        .test(error);
    }

    private Query query(BsonDocument place) {
        BsonDocument options = doc("showExpandedEvents", true, "showRawUpdateDescription", true);
        options.putAll(wholeCluster ? doc("allChangesForCluster", true, "showSystemEvents", true) : doc());
        options.putAll(place);
        BsonDocument[] pipeline = Stream.concat(Stream.of(doc("$changeStream", options)), stages.stream())
                .toArray(BsonDocument[]::new);
        return Query.aggregate(database, collection, pipeline)
                .with(doc("cursor", doc("batchSize", EVENTS_PER_PAGE), "comment", COMMENT));
    }

    /** A token is hexadecimal: a type byte, the cluster time, and more. */
    private static BsonTimestamp timeOf(RawBsonDocument token) {
        return new BsonTimestamp(HexFormat.fromHexDigitsToLong(Documents.text(token, "_data"), 2, 18));
    }
}
