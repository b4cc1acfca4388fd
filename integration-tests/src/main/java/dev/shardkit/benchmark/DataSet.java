package dev.shardkit.benchmark;

import com.mongodb.WriteConcern;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.InsertManyOptions;
import dev.shardkit.support.ShardkitException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.bson.Document;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A shop's database: mid-sized orders, very many tiny events and a few large files. The same size gives the same bytes. */
record DataSet(int megabytes, List<Part> parts) {
    static final String DATABASE = "shop";

    private static final int BATCH_BYTES = 1_000_000;
    private static final int WRITERS = 4;

    /** A collection, its share of the bytes, and the mean size of its documents. */
    record Part(
            String name,
            double share,
            int documentBytes,
            @Nullable String hashedKey,
            List<String> indexes,
            BiFunction<Integer, SplittableRandom, Document> generator) {
        /** Each document has its own seed, so that batches can be made in any order. */
        Document document(int number) {
            return generator.apply(number, new SplittableRandom(((long) name.hashCode() << 32) + number));
        }
    }

    static final Part ORDERS = new Part(
            "orders", 0.715, 800, "customerId", List.of("{status: 1, placedAt: -1}", "{email: 1}"), Documents::order);

    static final List<Part> PARTS = List.of(
            ORDERS,
            new Part("events", 0.137, 70, "user", List.of("{at: 1}"), Documents::event),
            new Part("files", 0.148, 55_000, null, List.of(), Documents::file));

    DataSet(int megabytes) {
        this(megabytes, PARTS);
    }

    /** The same orders as in the whole, and nothing else. */
    DataSet ordersOnly() {
        return new DataSet(megabytes, List.of(ORDERS));
    }

    int count(Part part) {
        return Math.toIntExact(Math.round(megabytes * Report.MB * part.share() / part.documentBytes()));
    }

    long documents() {
        return parts.stream().mapToLong(this::count).sum();
    }

    void load(MongoClient client) {
        if (client.getDatabase(DATABASE).listCollectionNames().first() != null) {
            throw new ShardkitException("There is a database '" + DATABASE + "' already. Drop it, or load elsewhere.");
        }
        Benchmark.PROGRESS.notice(String.format(Locale.ROOT, "Loading %,d documents.", documents()));
        createCollections(client);
        for (Part part : parts) {
            insert(part, 0, count(part), collection(client, part).withWriteConcern(WriteConcern.W1));
            part.indexes().forEach(keys -> collection(client, part).createIndex(Document.parse(keys)));
        }
        check(client);
    }

    /** Empty, and on a sharded cluster spread over its shards. */
    void createCollections(MongoClient client) {
        for (Part part : parts) {
            if (part.hashedKey() != null && isSharded(client)) {
                client.getDatabase("admin")
                        .runCommand(new Document("shardCollection", DATABASE + "." + part.name())
                                .append("key", new Document(part.hashedKey(), "hashed")));
            } else {
                client.getDatabase(DATABASE).createCollection(part.name());
            }
        }
    }

    /** Fails unless every document, index and shard key is there: a run that did less has no time worth showing. */
    void check(MongoClient client) {
        for (Part part : parts) {
            MongoCollection<Document> collection = collection(client, part);
            boolean sharded = part.hashedKey() != null && isSharded(client);
            var entry = new Document("_id", DATABASE + "." + part.name()).append("key." + part.hashedKey(), "hashed");
            expect(part, "documents", count(part), collection.countDocuments());
            expect(
                    part,
                    "indexes",
                    part.indexes().size() + (sharded ? 2 : 1),
                    collection.listIndexes().into(new ArrayList<>()).size());
            expect(
                    part,
                    "hashed shard keys",
                    sharded ? 1 : 0,
                    client.getDatabase("config").getCollection("collections").countDocuments(entry));
        }
    }

    static void insert(Part part, int first, int count, MongoCollection<Document> collection) {
        int perBatch = BATCH_BYTES / part.documentBytes();
        Flux.range(0, (count + perBatch - 1) / perBatch)
                .flatMap(
                        batch -> Mono.fromCallable(() -> collection.insertMany(
                                        IntStream.range(batch * perBatch, Math.min(count, (batch + 1) * perBatch))
                                                .mapToObj(number -> part.document(first + number))
                                                .toList(),
                                        new InsertManyOptions().ordered(false)))
                                .subscribeOn(Schedulers.boundedElastic()),
                        WRITERS)
                .blockLast();
    }

    private static void expect(Part part, String what, long expected, long found) {
        if (found != expected) {
            throw new ShardkitException(
                    DATABASE + "." + part.name() + " has " + found + " " + what + ", not " + expected + ".");
        }
    }

    private static boolean isSharded(MongoClient client) {
        return "isdbgrid"
                .equals(client.getDatabase("admin")
                        .runCommand(new Document("hello", 1))
                        .getString("msg"));
    }

    static MongoCollection<Document> collection(MongoClient client, Part part) {
        return client.getDatabase(DATABASE).getCollection(part.name());
    }
}
