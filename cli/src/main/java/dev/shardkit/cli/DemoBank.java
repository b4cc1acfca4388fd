package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import com.mongodb.MongoException;
import com.mongodb.MongoWriteException;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.InsertManyOptions;
import com.mongodb.client.model.Projections;
import com.mongodb.client.model.Updates;
import com.mongodb.reactivestreams.client.ClientSession;
import com.mongodb.reactivestreams.client.MongoClient;
import com.mongodb.reactivestreams.client.MongoClients;
import com.mongodb.reactivestreams.client.MongoCollection;
import dev.shardkit.catalog.Namespace;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import org.bson.Document;
import org.bson.conversions.Bson;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** The demo's application: accounts spread over the shards, and transfers that never change their total. */
final class DemoBank implements AutoCloseable {
    static final int ACCOUNTS = 200_000;
    private static final long OPENING_BALANCE = 1000;
    static final long TOTAL = ACCOUNTS * OPENING_BALANCE;

    static final Namespace NAME = new Namespace("bank", "accounts");

    private static final int BRANCHES = 500;
    private static final int TELLERS = 4;
    private static final int REFUSED_BY_VALIDATOR = 121;
    private static final Retry AGAIN =
            Retry.fixedDelay(3000, Duration.ofMillis(10)).filter(DemoBank::changedNothing);
    private static final int INSERT_BATCH = 10_000;

    private final MongoClient client;
    private final MongoCollection<Document> accounts;
    private final MongoCollection<Document> ledger;
    private final AtomicLong transfers = new AtomicLong();
    private final AtomicLongArray received = new AtomicLongArray(ACCOUNTS);
    private volatile boolean running;
    private CompletableFuture<?> tellers = CompletableFuture.completedFuture(true);

    DemoBank(String uri) {
        client = MongoClients.create(uri);
        accounts = client.getDatabase(NAME.database()).getCollection(NAME.collection());
        ledger = client.getDatabase("bank").getCollection("transfers");
    }

    void open() {
        Mono.from(client.getDatabase("admin")
                        .runCommand(doc("shardCollection", NAME.toString(), "key", doc("_id", "hashed"))))
                .then(Mono.from(accounts.createIndex(doc("branch", 1))))
                .then(Mono.from(client.getDatabase("bank").createCollection("transfers")))
                .thenMany(Flux.range(0, ACCOUNTS)
                        .map(id -> new Document("_id", id)
                                .append("balance", OPENING_BALANCE)
                                .append("branch", id % BRANCHES)
                                .append("reference", UUID.randomUUID().toString()))
                        .buffer(INSERT_BATCH)
                        .flatMap(batch -> accounts.insertMany(batch, new InsertManyOptions().ordered(false)), 2))
                .blockLast();
    }

    /** Returns once the first transfer has gone through. */
    void startTransfers() {
        running = true;
        transfer().block();
        tellers = Flux.range(0, TELLERS)
                .flatMap(teller -> transfer().repeat(() -> running))
                .then()
                .toFuture();
    }

    void stopTransfers() {
        running = false;
        tellers.join();
    }

    long transfers() {
        return transfers.get();
    }

    long total() {
        return requireNonNull(Mono.from(accounts.aggregate(
                                List.of(doc("$group", doc("_id", 0, "total", doc("$sum", "$balance"))))))
                        .block())
                .getLong("total");
    }

    /** Counts the accounts whose balance is just what the acknowledged transfers make it. */
    long rightAccounts() {
        return requireNonNull(Flux.from(accounts.find()
                        .projection(Projections.include("balance"))
                        .batchSize(INSERT_BATCH))
                .filter(account ->
                        account.getLong("balance") == OPENING_BALANCE + received.get(account.getInteger("_id")))
                .count()
                .block());
    }

    Map<String, Long> accountsByShard() {
        return requireNonNull(Flux.from(accounts.aggregate(List.of(doc("$collStats", doc("count", doc())))))
                .collectMap(
                        shard -> shard.getString("shard"),
                        shard -> shard.get("count", Number.class).longValue(),
                        TreeMap::new)
                .block());
    }

    private Mono<Void> transfer() {
        return Mono.usingWhen(
                        Mono.defer(() -> Mono.from(client.startSession())),
                        this::transfer,
                        session -> Mono.fromRunnable(session::close))
                .doOnSuccess(committed -> transfers.incrementAndGet())
                .retryWhen(AGAIN);
    }

    /** A conflict with another transfer, or the refusal that a cut-over gives for a moment. */
    private static boolean changedNothing(Throwable error) {
        return (error instanceof MongoWriteException refused
                        && refused.getCode() == REFUSED_BY_VALIDATOR
                        && refused.getError().getDetails().toJson().contains("shardkit-cutover"))
                || (error instanceof MongoException failed
                        && failed.hasErrorLabel(MongoException.TRANSIENT_TRANSACTION_ERROR_LABEL));
    }

    /** With the old shard key and the new, so that it leads to one shard under either. */
    private static Bson account(int id) {
        return Filters.and(Filters.eq(id), Filters.eq("branch", id % BRANCHES));
    }

    private Mono<Void> transfer(ClientSession session) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        int from = random.nextInt(ACCOUNTS);
        int to = random.nextInt(ACCOUNTS);
        long amount = random.nextLong(1, 100);
        session.startTransaction();
        return Mono.from(accounts.updateOne(session, account(from), Updates.inc("balance", -amount)))
                .then(Mono.defer(
                        () -> Mono.from(accounts.updateOne(session, account(to), Updates.inc("balance", amount)))))
                .then(Mono.defer(() -> Mono.from(ledger.insertOne(
                        session, new Document("from", from).append("to", to).append("amount", amount)))))
                .then(Mono.defer(() -> Mono.from(session.commitTransaction())))
                .doOnSuccess(committed -> {
                    received.addAndGet(from, -amount);
                    received.addAndGet(to, amount);
                });
    }

    @Override
    public void close() {
        running = false;
        client.close();
    }
}
