package dev.shardkit.restore;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Listed;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Reserved;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.routing.ZoneRange;
import dev.shardkit.support.Owner;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A restore's record in the target, so that a later run, from any machine, can clean up after it or finish it. It is a
 * collection of its own: a document for the job, which is also its lease, and one for each collection.
 */
final class Journal {
    static final Duration RENEWAL = Duration.ofSeconds(3);

    private static final String PREFIX = "restore.";
    private static final String VIEWS = "system.views";
    private static final String JOB = "job";
    private static final int WRITES_PER_COMMAND = 1000;

    private final Cluster cluster;
    private final String id;

    /** Tells this run from another that takes the journal over. */
    private final String run = Words.randomHex(16);

    /**
     * What a restore has recorded about one collection.
     *
     * @param uuid that of the loaded and checked copy, once there is one to rename
     * @param removedZones ranges taken off the collection with {@code removedFrom} as its UUID, to let a rename replace it
     */
    record Item(
            Namespace target,
            int number,
            @Nullable BsonBinary uuid,

            boolean done,
            List<ZoneRange> removedZones,
            @Nullable BsonBinary removedFrom) {}

    /** @param swapping whether every collection was staged and checked, so that the target may have been changed */
    record State(
            String backup,
            long fingerprint,
            boolean swapping,
            String run,
            Owner owner,
            Instant renewedAt,
            Duration silence,
            List<Item> items) {}

    Journal(Cluster cluster, String id) {
        this.cluster = cluster;
        this.id = id;
    }

    static Mono<List<Journal>> all(Cluster cluster) {
        return Listed.in(cluster, Reserved.DATABASE)
                .map(listed -> listed.stream()
                        .map(each -> each.name().collection())
                        .filter(name -> name.startsWith(PREFIX))
                        .map(name -> new Journal(cluster, name.substring(PREFIX.length())))
                        .toList());
    }

    String id() {
        return id;
    }

    Mono<Void> begin(Plan plan) {
        List<BsonDocument> updates = new ArrayList<>();
        updates.add(doc(
                "q",
                doc("_id", JOB),
                "u",
                lease(doc("backup", plan.backup().id(), "fingerprint", plan.fingerprint())),
                "upsert",
                true));
        for (int i = 0; i < plan.items().size(); i++) {
            updates.add(doc(
                    "q",
                    doc("_id", i),
                    "u",
                    doc("$set", doc("target", plan.items().get(i).name().toString())),
                    "upsert",
                    true));
        }
        return updateAll(updates);
    }

    /** Empty if the job has ended. Silence is measured by the server's clock. */
    Mono<State> read() {
        return cluster.servers()
                .query(Query.aggregate(
                        Reserved.DATABASE, PREFIX + id, doc("$set", doc("now", "$$NOW")), doc("$sort", doc("_id", -1))))
                .filter(entries -> !entries.isEmpty() && entries.get(0).containsKey("run"))
                .map(entries -> {
                    RawBsonDocument job = entries.get(0);
                    long renewedAt = job.getDateTime("renewedAt").getValue();
                    return new State(
                            Documents.text(job, "backup"),
                            Documents.number(job, "fingerprint"),
                            Documents.flag(job, "swapping"),
                            Documents.text(job, "run"),
                            new Owner(Documents.text(job, "machine"), Documents.number(job, "pid")),
                            Instant.ofEpochMilli(renewedAt),
                            Duration.ofMillis(job.getDateTime("now").getValue() - renewedAt),
                            entries.stream().skip(1).map(Journal::item).toList());
                });
    }

    /** Makes this run the owner, unless the owner that was seen has renewed or been replaced since. */
    Mono<Boolean> claim(State seen) {
        BsonDocument unchanged = doc("run", seen.run(), "renewedAt", seen.renewedAt());
        return update(doc("_id", JOB, "$or", List.of(unchanged, doc("run", run))), lease(doc()));
    }

    /** Does the work while renewing the lease, and fails it if the lease has been taken. */
    <T> Mono<T> holding(Mono<T> work) {
        Mono<T> renewing = Flux.interval(RENEWAL)
                .onBackpressureDrop()
                .concatMap(tick -> renew(doc()).onErrorComplete(Faults::passing), 0)
                .then(Mono.never());
        return Mono.firstWithSignal(work, renewing);
    }

    /** The point of no return: from here on a rerun finishes the job instead of starting over. */
    Mono<Void> staged(Map<Integer, BsonBinary> uuids) {
        return updateAll(uuids.entrySet().stream()
                        .map(each ->
                                doc("q", doc("_id", each.getKey()), "u", doc("$set", doc("uuid", each.getValue()))))
                        .toList())
                .then(renew(doc("swapping", true)));
    }

    /** Fails if another run has taken over. */
    Mono<Void> requireHeld() {
        return renew(doc());
    }

    Mono<Void> done(Item item) {
        return record(item, doc("done", true));
    }

    Mono<Void> removingZones(Item item, BsonBinary from, List<ZoneRange> zones) {
        return record(
                item,
                doc(
                        "removedFrom",
                        from,
                        "removedZones",
                        zones.stream().map(ZoneRange::toTag).toList()));
    }

    /** Lets the next run take over without waiting. */
    Mono<Void> release() {
        return update(doc("_id", JOB, "run", run), doc("$set", doc("renewedAt", Instant.EPOCH)))
                .then();
    }

    /** Proving a view or time series makes a {@code system.views}, which would keep the database in sight for good. */
    Mono<Void> end() {
        return Listed.in(cluster, Reserved.DATABASE)
                .map(listed ->
                        listed.stream().map(each -> each.name().collection()).collect(Collectors.toSet()))
                .filter(Set.of(PREFIX + id, VIEWS)::equals)
                .flatMap(last -> drop(VIEWS).onErrorComplete(ServerError.class))
                .then(drop(PREFIX + id));
    }

    private Mono<Void> drop(String collection) {
        return cluster.servers()
                .write(Reserved.DATABASE, doc("drop", collection))
                .then();
    }

    private Mono<Void> record(Item item, BsonDocument fields) {
        return renew(doc())
                .then(update(doc("_id", item.number()), doc("$set", fields)))
                .then();
    }

    private Mono<Void> renew(BsonDocument fields) {
        return update(doc("_id", JOB, "run", run), lease(fields))
                .filter(held -> !held)
                .flatMap(lost -> Mono.error(new ShardkitException(
                        "Another run took this restore for dead and has taken it over. Let that one finish.")));
    }

    private BsonDocument lease(BsonDocument fields) {
        fields.putAll(doc(
                "run",
                run,
                "machine",
                Owner.self().machine(),
                "pid",
                Owner.self().pid()));
        return doc("$set", fields, "$currentDate", doc("renewedAt", true));
    }

    private Mono<Boolean> update(BsonDocument filter, BsonDocument change) {
        return send(List.of(doc("q", filter, "u", change))).map(reply -> Documents.number(reply, "n") == 1);
    }

    private Mono<Void> updateAll(List<BsonDocument> updates) {
        return Flux.fromIterable(updates)
                .buffer(WRITES_PER_COMMAND)
                .concatMap(this::send)
                .then();
    }

    private Mono<RawBsonDocument> send(List<BsonDocument> updates) {
        return cluster.servers().write(Reserved.DATABASE, doc("update", PREFIX + id, "updates", updates));
    }

    private static Item item(RawBsonDocument entry) {
        return new Item(
                Namespace.parse(Documents.text(entry, "target")),
                entry.getInt32("_id").getValue(),
                entry.get("uuid") instanceof BsonBinary uuid ? uuid : null,
                Documents.flag(entry, "done"),
                Documents.list(entry, "removedZones").stream()
                        .map(ZoneRange::ofTag)
                        .toList(),
                entry.get("removedFrom") instanceof BsonBinary uuid ? uuid : null);
    }
}
