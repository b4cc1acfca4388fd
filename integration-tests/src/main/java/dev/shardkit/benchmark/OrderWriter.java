package dev.shardkit.benchmark;

import static com.mongodb.client.model.Filters.exists;
import static com.mongodb.client.model.Projections.include;
import static com.mongodb.client.model.Updates.inc;

import com.mongodb.MongoBulkWriteException;
import com.mongodb.bulk.BulkWriteError;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.BulkWriteOptions;
import com.mongodb.client.model.UpdateOneModel;
import com.mongodb.client.model.UpdateOptions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.locks.LockSupport;
import org.bson.Document;
import org.bson.types.ObjectId;

/** An application that updates random orders at a steady rate, and counts what was acknowledged. */
final class OrderWriter implements AutoCloseable {
    /** Each thread sends {@code batch} updates in one command, and makes up for at most a second of lost time. */
    record Pace(int perSecond, int threads, int batch) {
        static final Pace STEADY = new Pace(150, 4, 1);

        /** One command for each update would take all the CPU of a small machine. */
        static final Pace HEAVY = new Pace(2000, 20, 20);

        long periodNanos() {
            return TimeUnit.SECONDS.toNanos((long) threads * batch) / perSecond;
        }
    }

    /**
     * @param longestWriteSeconds from sending an update to its acknowledgement, retries included
     * @param longestRefusalSeconds the same, among the updates that were refused at first
     * @param lost acknowledged updates that the collection does not hold exactly once
     */
    record Outcome(double perSecond, double longestWriteSeconds, double longestRefusalSeconds, long lost) {}

    private static final String COUNTER = "revision";
    private static final UpdateOptions BY_ID = new UpdateOptions().hintString("_id_");
    private static final int REFUSED = 121;
    private static final long BACKLOG_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final MongoCollection<Document> orders;
    private final int count;
    private final Pace pace;
    private final Map<ObjectId, Integer> expected = new ConcurrentHashMap<>();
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
                differences.values().stream().mapToLong(Math::abs).sum());
    }

    @Override
    public void close() {
        stopped = true;
        threads.forEach(CompletableFuture::join);
    }

    private void write(long first) {
        for (long due = first; !stopped; due = Math.max(due + pace.periodNanos(), System.nanoTime() - BACKLOG_NANOS)) {
            LockSupport.parkNanos(due - System.nanoTime());
            update(ThreadLocalRandom.current()
                    .ints(pace.batch(), 0, count)
                    .mapToObj(OrderWriter::filter)
                    .toList());
        }
    }

    /**
     * With both shard keys, an update goes to one shard before and after. By {@code _id} alone it would go to all, and
     * such an update can miss a document that changes shards meanwhile, under any kind of resharding.
     */
    private static Document filter(int number) {
        Document order = DataSet.ORDERS.document(number);
        order.keySet().retainAll(Set.of("_id", "customerId", "email"));
        return order;
    }

    private void update(List<Document> filters) {
        long sentAt = System.nanoTime();
        List<Document> refused = send(filters);
        if (!refused.isEmpty()) {
            while (!refused.isEmpty()) {
                LockSupport.parkNanos(RETRY_NANOS);
                refused = send(refused);
            }
            longestRefusal.accumulate(System.nanoTime() - sentAt);
        }
        longestWrite.accumulate(System.nanoTime() - sentAt);
        filters.forEach(filter -> expected.merge(filter.getObjectId("_id"), 1, Integer::sum));
        acknowledged.addAndGet(filters.size());
    }

    /** Gives back the orders whose update a fence refused. */
    private List<Document> send(List<Document> filters) {
        try {
            orders.bulkWrite(
                    filters.stream()
                            .map(filter -> new UpdateOneModel<Document>(filter, inc(COUNTER, 1), BY_ID))
                            .toList(),
                    new BulkWriteOptions().ordered(false));
            return List.of();
        } catch (MongoBulkWriteException failure) {
            List<BulkWriteError> errors = failure.getWriteErrors();
            if (failure.getWriteConcernError() != null
                    || errors.stream().anyMatch(error -> error.getCode() != REFUSED)) {
                throw failure;
            }
            return errors.stream().map(error -> filters.get(error.getIndex())).toList();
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
