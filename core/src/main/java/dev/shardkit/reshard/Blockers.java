package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.ReadPreference;
import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Route;
import dev.shardkit.support.Waits;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Open transactions that hold the collection. A {@code collMod} or a rename waits behind one, cannot be cancelled, and
 * stalls every writer meanwhile; so once it is sent, the only way to let writes through again is to abort them.
 */
final class Blockers {
    /** Transactions come and go all the time, and those younger than this are no obstacle. */
    private static final Duration LINGERING = Duration.ofMillis(500);

    private static final Duration OWN_ABANDONED = Duration.ofSeconds(2);
    private static final Duration ROUND = Duration.ofMillis(250);
    private static final Duration ASKING_A_SHARD = Duration.ofMillis(1500);
    private static final BsonDocument STALLED =
            doc("waitingForLock", true, "locks.Collection", doc("$in", List.of("W", "R")));

    private final Cluster cluster;
    private final Namespace name;
    private final Route route;
    private final Operations operations;

    Blockers(Cluster cluster, Job job) {
        this(cluster, job.name(), job.route());
    }

    Blockers(Cluster cluster, Namespace name, Route route) {
        this.cluster = cluster;
        this.name = name;
        this.route = route;
        this.operations = new Operations(cluster);
    }

    /** Transactions that have been open for a while and may hold the collection. */
    Mono<List<RawBsonDocument>> lingering() {
        return operations
                .matching(openFor(LINGERING))
                .flatMapMany(Flux::fromIterable)
                .groupBy(open -> Documents.text(open, "shard"))
                .flatMap(onShard -> onShard.collectList()
                        .zipWith(
                                holders(onShard.key()),
                                (open, holds) -> open.stream().filter(holds).toList()))
                .flatMapIterable(Function.identity())
                .collectList();
    }

    /** Runs a step, and aborts the transactions that it turns out to be waiting for. */
    <T> Mono<T> forcing(Mono<T> step) {
        return Mono.firstWithSignal(
                step, Mono.delay(ROUND).then(Waits.<T>forever(abortBlockers().onErrorComplete(), ROUND)));
    }

    /** One of our own can be left open by a process that froze, and then holds the job's document. */
    private Mono<Void> abortBlockers() {
        Mono<List<RawBsonDocument>> own =
                operations.matching(openFor(OWN_ABANDONED).append("appName", new BsonString("shardkit")));
        Mono<List<RawBsonDocument>> inTheWay = operations
                .matching(STALLED)
                .map(stalled ->
                        stalled.stream().map(op -> Documents.text(op, "shard")).collect(Collectors.toSet()))
                .filter(shards -> !shards.isEmpty())
                .zipWhen(
                        shards -> lingering(),
                        (shards, open) -> open.stream()
                                .filter(each -> shards.contains(Documents.text(each, "shard")))
                                .toList());
        return Flux.merge(own, inTheWay)
                .flatMapIterable(Function.identity())
                .map(open -> doc(
                        "lsid",
                        doc(
                                "id",
                                open.getDocument("lsid").get("id"),
                                "uid",
                                open.getDocument("lsid").get("uid"))))
                .collectList()
                .filter(sessions -> !sessions.isEmpty())
                .flatMap(sessions -> cluster.servers().run("admin", doc("killAllSessionsByPattern", sessions)))
                .then();
    }

    /** Only the shard itself says which collections a transaction holds. Where it cannot be asked, any may hold ours. */
    private Mono<Predicate<RawBsonDocument>> holders(String shard) {
        Predicate<RawBsonDocument> any = open -> true;
        if (route == Route.MONGOS) {
            return Mono.just(any);
        }
        return cluster.shards()
                .flatMapIterable(Function.identity())
                .filter(each -> each.name().equals(shard))
                .single()
                .flatMap(found -> cluster.direct(found, ReadPreference.primary()))
                .flatMap(servers -> servers.run("admin", doc("lockInfo", 1)))
                .map(this::holders)
                .timeout(ASKING_A_SHARD)
                .onErrorReturn(any);
    }

    private Predicate<RawBsonDocument> holders(RawBsonDocument locks) {
        List<String> granted = Documents.list(locks, "lockInfo").stream()
                .filter(lock -> Documents.text(lock, "resourceId").endsWith(" " + name + "}"))
                .flatMap(lock -> Documents.list(lock, "granted").stream())
                .map(RawBsonDocument::toJson)
                .toList();
        return open -> {
            String session = open.getDocument("lsid").getBinary("id").asUuid().toString();
            return granted.stream().anyMatch(holder -> holder.contains(session));
        };
    }

    private static BsonDocument openFor(Duration age) {
        return doc("transaction.timeOpenMicros", doc("$gt", age.toNanos() / 1000));
    }
}
