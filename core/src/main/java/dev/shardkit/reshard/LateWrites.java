package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Listed;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Reserved;
import dev.shardkit.changes.Change;
import dev.shardkit.changes.ChangeFeed;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.cluster.Transaction;
import dev.shardkit.support.ShardkitException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Applies what reached the old collection between the drain and the rename: deletes, and writes that bypass validation.
 * There is no source left to read, so these are the events themselves. Each group commits together with the journal, so
 * that it is applied once, and never by a process that wakes after another has lifted the fence.
 */
final class LateWrites {
    private static final int KEYS_PER_GROUP = 500;

    private final Cluster cluster;
    private final Lease lease;
    private final Job job;
    private final Attempt attempt;
    private final Namespace unapplied;

    /** An event that the new collection does not take. */
    private static final class Refused extends ShardkitException {
        final transient Value id;

        Refused(Value id) {
            super("A late write was refused.");
            this.id = id;
        }
    }

    LateWrites(Cluster cluster, Lease lease) {
        this.cluster = cluster;
        this.lease = lease;
        this.job = lease.job();
        this.attempt = job.attempt().orElseThrow();
        this.unapplied = new Namespace(Reserved.DATABASE, "unapplied." + job.id());
    }

    /** Fails, after applying all that it can, if any event had to be saved instead. */
    Mono<Void> apply() {
        BsonDocument kept = doc(
                "operationType",
                1,
                "clusterTime",
                1,
                "documentKey",
                1,
                "fullDocument",
                1,
                "rawUpdateDescription",
                1,
                "operationDescription",
                1);
        return events(
                        doc(
                                "collectionUUID",
                                job.source(),
                                "operationType",
                                doc("$nin", List.of("drop", "migrateLastChunkFromShard"))),
                        kept)
                .collectList()
                .filter(events -> !events.isEmpty())
                .flatMap(events -> Flux.fromIterable(groups(events))
                        .index()
                        .skip(attempt.lateDone())
                        .concatMap(group -> apply(group.getT2(), group.getT1() + 1, Set.of()))
                        .then(save(events.stream()
                                .filter(change -> change.id() == null)
                                .toList()))
                        .then(requireNoneSaved()));
    }

    /** The whole database is followed because the collection's own stream ends when the first shard has renamed. */
    private Flux<Change> events(BsonDocument match, BsonDocument kept) {
        return new ChangeFeed(
                        cluster,
                        job.name().database(),
                        null,
                        doc("$match", doc("ns.coll", job.name().collection())),
                        doc("$match", match),
                        doc("$project", kept))
                .untilNow(attempt.drainedTo());
    }

    /** All events of one {@code _id} stay together and in order. */
    private static List<List<Change>> groups(List<Change> events) {
        Map<Value, Integer> groupOf = new HashMap<>();
        List<List<Change>> groups = new ArrayList<>();
        for (Change change : events) {
            Value id = change.id();
            if (id != null) {
                int group = groupOf.computeIfAbsent(id, first -> groupOf.size() / KEYS_PER_GROUP);
                if (group == groups.size()) {
                    groups.add(new ArrayList<>());
                }
                groups.get(group).add(change);
            }
        }
        return groups;
    }

    /** @param refused the {@code _id}s whose events are to be saved rather than applied */
    private Mono<Void> apply(List<Change> group, long number, Set<Value> refused) {
        List<Change> wanted =
                group.stream().filter(change -> !refused.contains(change.id())).toList();
        return save(group.stream()
                        .filter(change -> refused.contains(change.id()))
                        .toList())
                .then(cluster.servers()
                        .transaction(transaction -> lease.advance(transaction, Attempt.LATE_DONE, number)
                                .filter(Boolean::booleanValue)
                                .flatMap(first -> requireUntouched(wanted).then(write(transaction, wanted)))
                                .thenReturn(true))
                        .retryWhen(Faults.retry(12, Transaction::worthRetrying)))
                .then()
                .onErrorResume(
                        Refused.class,
                        one -> apply(
                                group,
                                number,
                                Stream.concat(refused.stream(), Stream.of(one.id))
                                        .collect(Collectors.toSet())));
    }

    /** A writer that bypasses validation may have got to the new collection first. The transaction catches any that follow. */
    private Mono<Void> requireUntouched(List<Change> changes) {
        Set<Value> ids = changes.stream().map(Change::id).collect(Collectors.toSet());
        return events(
                        doc(
                                "collectionUUID",
                                job.shadow(),
                                "operationType",
                                doc("$in", List.of("insert", "update", "replace"))),
                        doc("documentKey._id", 1))
                .mapNotNull(Change::id)
                .filter(ids::contains)
                .next()
                .flatMap(id -> Mono.error(new Refused(id)));
    }

    private Mono<Void> write(Transaction transaction, List<Change> changes) {
        return Flux.fromIterable(changes)
                .bufferUntilChanged(change -> change.isDelete() ? "deletes" : change)
                .concatMap(run -> {
                    Change first = run.get(0);
                    Refused refusal = new Refused(requireNonNull(first.id()));
                    return transaction
                            .write(job.name().database(), first.isDelete() ? delete(run) : command(first))
                            .flatMap(matched -> matched == 0 && !first.isDelete() ? Mono.error(refusal) : Mono.empty())
                            .onErrorMap(
                                    error -> error instanceof ServerError && !Transaction.worthRetrying(error),
                                    error -> refusal);
                })
                .then();
    }

    /** The old key tells apart documents that had one {@code _id} on two shards. */
    private BsonDocument delete(List<Change> deletes) {
        BsonDocument filter = doc(
                "_id",
                        doc(
                                "$in",
                                deletes.stream()
                                        .map(change -> change.event()
                                                .getDocument("documentKey")
                                                .get("_id"))
                                        .toList()),
                "$or", deletes.stream().map(LateWrites::filter).toList());
        return doc(
                "delete",
                job.name().collection(),
                "collectionUUID",
                job.shadow(),
                "deletes",
                List.of(doc("q", filter, "limit", 0)));
    }

    private BsonDocument command(Change change) {
        BsonValue whole = change.event().get("fullDocument");
        BsonDocument command = change.type().equals("insert")
                ? doc("insert", job.name().collection(), "documents", List.of(requireNonNull(whole)))
                : doc(
                        "update",
                        job.name().collection(),
                        "updates",
                        List.of(doc(
                                "q",
                                filter(change),
                                "multi",
                                true,
                                "u",
                                List.of(
                                        whole != null
                                                ? doc("$replaceWith", doc("$literal", whole))
                                                : doc(
                                                        "$_internalApplyOplogUpdate",
                                                        doc(
                                                                "oplogUpdate",
                                                                change.event().get("rawUpdateDescription")))))));
        command.putAll(doc("collectionUUID", job.shadow(), "bypassDocumentValidation", true));
        return command;
    }

    private static BsonDocument filter(Change change) {
        BsonDocument filter = doc();
        change.event().getDocument("documentKey").forEach((field, value) -> filter.put(field, doc("$eq", value)));
        return filter;
    }

    /** An event's own {@code _id} is its place in the stream, so saving it twice keeps it once. */
    private Mono<Void> save(List<Change> changes) {
        return Flux.fromIterable(changes)
                .concatMap(change -> cluster.servers()
                        .write(
                                unapplied.database(),
                                doc("insert", unapplied.collection(), "documents", List.of(change.event())))
                        .onErrorComplete(ServerError.is(ServerError.DUPLICATE_KEY)))
                .then();
    }

    private Mono<Void> requireNoneSaved() {
        return Listed.find(cluster, unapplied)
                .filter(Optional::isPresent)
                .flatMap(found -> Mono.error(new ShardkitException(
                        "some could not be applied, and are saved as change events in " + unapplied + ".")));
    }
}
