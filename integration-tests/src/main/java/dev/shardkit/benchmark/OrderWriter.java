package dev.shardkit.benchmark;

import static com.mongodb.client.model.Filters.exists;
import static com.mongodb.client.model.Projections.include;
import static com.mongodb.client.model.Updates.inc;

import com.mongodb.MongoBulkWriteException;
import com.mongodb.bulk.BulkWriteError;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.BulkWriteOptions;
import com.mongodb.client.model.InsertOneModel;
import com.mongodb.client.model.UpdateOneModel;
import com.mongodb.client.model.UpdateOptions;
import com.mongodb.client.model.WriteModel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.locks.LockSupport;
import org.bson.Document;
import org.bson.types.ObjectId;

/** An application that writes orders at a steady rate, and counts what was acknowledged. */
final class OrderWriter implements AutoCloseable {
    /**
     * Each thread sends {@code batch} writes in one call, and makes up for at most a second of lost time.
     *
     * @param shop whether half are new orders and the rest update the newest twentieth; else all update any order
     */
    record Pace(int perSecond, int threads, int batch, boolean shop) {
        static final Pace STEADY = new Pace(150, 4, 1, false);

        /** One command for each write would take all the CPU of a small machine. */
        static final Pace HEAVY = new Pace(2000, 10, 40, true);

        /** Each of these dirties a page of its own, which takes most of a small machine even so. */
        static final Pace SCATTERED = new Pace(2000, 20, 20, false);

        Pace halved() {
            return new Pace(perSecond / 2, threads / 2, batch, shop);
        }

        long periodNanos() {
            return TimeUnit.SECONDS.toNanos((long) threads * batch) / perSecond;
        }
    }

    /**
     * @param longestWriteSeconds from sending an update to its acknowledgement, retries included
     * @param longestRefusalSeconds the same, among the updates that were refused at first
     * @param lost acknowledged updates that the collection does not hold exactly once
     */
    record Outcome(
            double perSecond, double longestWriteSeconds, double longestRefusalSeconds, long lost, int inserted) {}

    private record Write(ObjectId id, WriteModel<Document> model) {}

    private static final String COUNTER = "revision";
    private static final UpdateOptions BY_ID = new UpdateOptions().hintString("_id_");
    private static final int REFUSED = 121;
    private static final long BACKLOG_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final MongoCollection<Document> orders;
    private final int count;
    private final Pace pace;
    private final Map<ObjectId, Integer> expected = new ConcurrentHashMap<>();
    private final AtomicInteger inserted = new AtomicInteger();
    private final AtomicLong acknowledged = new AtomicLong();
    private final LongAccumulator longestWrite = new LongAccumulator(Math::max, 0);
    private final LongAccumulator longestRefusal = new LongAccumulator(Math::max, 0);
    private final long startedAt;
    private final List<CompletableFuture<Void>> threads = new ArrayList<>();
    private volatile boolean stopped;

    OrderWriter(MongoClient client, DataSet data, Pace pace) {
        this.orders = DataSet.collection(client, DataSet.ORDERS);
        this.count = data.count(DataSet.ORDERS);
        this.pace = pace;
        expected.putAll(counters());
        this.startedAt = System.nanoTime();
        for (int thread = 0; thread < pace.threads(); thread++) {
            long first = startedAt + pace.periodNanos() * thread / pace.threads();
            threads.add(CompletableFuture.runAsync(() -> write(first), task -> new Thread(task).start()));
        }
    }

    long acknowledged() {
        return acknowledged.get();
    }

    /** Stops writing, and compares the collection with what was acknowledged. */
    Outcome finish() {
        close();
        double seconds = (System.nanoTime() - startedAt) / 1e9;
        Map<ObjectId, Integer> differences = counters();
        expected.forEach((id, updates) -> differences.merge(id, -updates, Integer::sum));
        return new Outcome(
                acknowledged.get() / seconds,
                longestWrite.get() / 1e9,
                longestRefusal.get() / 1e9,
                differences.values().stream().mapToLong(Math::abs).sum(),
                inserted.get());
    }

    @Override
    public void close() {
        stopped = true;
        threads.forEach(CompletableFuture::join);
    }

    private void write(long first) {
        for (long due = first; !stopped; due = Math.max(due + pace.periodNanos(), System.nanoTime() - BACKLOG_NANOS)) {
            LockSupport.parkNanos(due - System.nanoTime());
            writeAll(ThreadLocalRandom.current()
                    .ints(pace.batch(), pace.shop() ? count - Math.max(1, count / 20) : 0, count)
                    .mapToObj(number ->
                            pace.shop() && ThreadLocalRandom.current().nextBoolean() ? insert() : update(number))
                    .toList());
        }
    }

    private Write insert() {
        Document order = DataSet.ORDERS.document(count + inserted.getAndIncrement());
        return new Write(order.getObjectId("_id"), new InsertOneModel<>(order.append(COUNTER, 1)));
    }

    /**
     * With both shard keys, an update goes to one shard before and after. By {@code _id} alone it would go to all, and
     * such an update can miss a document that changes shards meanwhile, under any kind of resharding.
     */
    private static Write update(int number) {
        Document order = DataSet.ORDERS.document(number);
        order.keySet().retainAll(Set.of("_id", "customerId", "email"));
        return new Write(order.getObjectId("_id"), new UpdateOneModel<>(order, inc(COUNTER, 1), BY_ID));
    }

    private void writeAll(List<Write> writes) {
        long sentAt = System.nanoTime();
        List<Write> refused = send(writes);
        if (!refused.isEmpty()) {
            while (!refused.isEmpty()) {
                LockSupport.parkNanos(RETRY_NANOS);
                refused = send(refused);
            }
            longestRefusal.accumulate(System.nanoTime() - sentAt);
        }
        longestWrite.accumulate(System.nanoTime() - sentAt);
        writes.forEach(write -> expected.merge(write.id(), 1, Integer::sum));
        acknowledged.addAndGet(writes.size());
    }

    /** Gives back those that a fence refused. */
    private List<Write> send(List<Write> writes) {
        try {
            orders.bulkWrite(writes.stream().map(Write::model).toList(), new BulkWriteOptions().ordered(false));
            return List.of();
        } catch (MongoBulkWriteException failure) {
            List<BulkWriteError> errors = failure.getWriteErrors();
            if (failure.getWriteConcernError() != null
                    || errors.stream().anyMatch(error -> error.getCode() != REFUSED)) {
                throw failure;
            }
            return errors.stream().map(error -> writes.get(error.getIndex())).toList();
        }
    }

    private Map<ObjectId, Integer> counters() {
        Map<ObjectId, Integer> counters = new HashMap<>();
        orders.find(exists(COUNTER))
                .projection(include(COUNTER))
                .forEach(order -> counters.merge(order.getObjectId("_id"), order.getInteger(COUNTER), Integer::sum));
        return counters;
    }
}
