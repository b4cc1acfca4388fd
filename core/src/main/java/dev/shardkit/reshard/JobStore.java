package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.shardkit.catalog.Listed;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Reserved;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.cluster.Transaction;
import dev.shardkit.support.Owner;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Waits;
import dev.shardkit.support.Words;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Mono;

/** Where the one job that a collection can have is kept: a document alone in a collection of its own. */
final class JobStore {
    private static final BsonDocument THE_JOB = doc("_id", "job");
    private static final Duration GLANCE = Duration.ofMillis(200);

    private final Cluster cluster;
    private final Namespace home;

    JobStore(Cluster cluster, Namespace name) {
        if (!cluster.sharded()) {
            throw new ShardkitException(cluster + " is a " + cluster.topology().label()
                    + ". Resharding needs a URI that names the mongos routers of a sharded cluster.");
        }
        this.cluster = cluster;
        // A digest, because the name itself may be as long as a name can be.
        this.home = new Namespace(
                Reserved.DATABASE,
                "reshard." + UUID.nameUUIDFromBytes(name.toString().getBytes(UTF_8)));
    }

    /** Empty if there is no job. */
    Mono<Job> read() {
        return cluster.servers()
                .query(Query.aggregate(
                        home.database(), home.collection(), doc("$match", THE_JOB), doc("$set", doc("now", "$$NOW"))))
                .retryWhen(Faults.retry(3, ServerError.is(ServerError.COLLECTION_GONE)))
                .flatMap(found -> Mono.justOrEmpty(found.stream().findFirst().map(Job::new)));
    }

    /** Empty if there is a job already. */
    Mono<Lease> create(BsonDocument initial) {
        String token = Words.randomHex(16);
        BsonDocument mine = doc("owner.token", token);
        BsonDocument change = doc("$setOnInsert", initial, "$set", owner(token), "$currentDate", doc("beat", true));
        return cluster.servers()
                .write(home.database(), command(mine, change).append("upsert", BsonBoolean.TRUE))
                .onErrorComplete(ServerError.is(ServerError.DUPLICATE_KEY))
                .flatMap(JobStore::job)
                .flatMap(job -> lease(token, job));
    }

    /** Takes the job from its owner, whatever that is doing. Empty if it has renewed its lease or lost it since. */
    Mono<Lease> seize(Job seen) {
        String token = Words.randomHex(16);
        BsonDocument unchanged = doc(
                "$or", List.of(doc("id", seen.id(), "beat", new BsonDateTime(seen.beat())), doc("owner.token", token)));
        return new Blockers(cluster, seen)
                .forcing(update(unchanged, doc("$set", owner(token), "$currentDate", doc("beat", true))))
                .flatMap(job -> lease(token, job));
    }

    /** Takes the job once its owner has proved dead. Empty if that proves alive, or the job ends. */
    Mono<Lease> claim(Job seen) {
        Mono<Optional<Job>> verdict = read().singleOptional()
                .filter(now -> now.filter(job -> job.owned() && job.beat() == seen.beat())
                        .isEmpty());
        return Waits.forValue(verdict, GLANCE)
                .flatMap(Mono::justOrEmpty)
                .filter(job -> !job.owned())
                .flatMap(this::seize);
    }

    /** Changes the job, on a majority, and gives it as it then is. Empty if it does not meet the condition. */
    Mono<Job> update(BsonDocument condition, BsonDocument change) {
        return cluster.servers()
                .write(home.database(), command(condition, change))
                .flatMap(JobStore::job);
    }

    /** The same in one try that waits for no secondary. */
    Mono<Job> touch(BsonDocument condition, BsonDocument change) {
        return cluster.servers()
                .run(home.database(), command(condition, change).append("writeConcern", doc("w", 1)))
                .flatMap(JobStore::job);
    }

    /** The same as part of a transaction. Gives whether the condition was met. */
    Mono<Boolean> update(Transaction transaction, BsonDocument condition, BsonDocument change) {
        return transaction
                .write(
                        home.database(),
                        doc("update", home.collection(), "updates", List.of(doc("q", query(condition), "u", change))))
                .map(matched -> matched > 0);
    }

    /** The UUID keeps a process that has long been asleep from dropping a later job. */
    Mono<Void> drop(BsonBinary uuid) {
        return cluster.servers()
                .write(home.database(), doc("drop", home.collection(), "collectionUUID", uuid))
                .onErrorComplete(ServerError.is(ServerError.UUID_MISMATCH))
                .then();
    }

    private Mono<Lease> lease(String token, Job job) {
        return Listed.uuidOf(cluster, home).map(uuid -> new Lease(this, uuid, token, job));
    }

    private static BsonDocument owner(String token) {
        return doc(
                "owner.token",
                token,
                "owner.machine",
                Owner.self().machine(),
                "owner.pid",
                Owner.self().pid());
    }

    private BsonDocument command(BsonDocument condition, BsonDocument change) {
        return doc("findAndModify", home.collection(), "query", query(condition), "update", change, "new", true);
    }

    private static BsonDocument query(BsonDocument condition) {
        BsonDocument query = THE_JOB.clone();
        query.putAll(condition);
        return query;
    }

    private static Mono<Job> job(RawBsonDocument reply) {
        return reply.get("value") instanceof BsonDocument state ? Mono.just(new Job(raw(state))) : Mono.empty();
    }
}
