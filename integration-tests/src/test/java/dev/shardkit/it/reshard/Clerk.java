package dev.shardkit.it.reshard;

import static com.mongodb.client.model.Updates.inc;
import static com.mongodb.client.model.Updates.set;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoException;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.result.UpdateResult;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;

/** One writer of a {@link Ledger}. Nobody else writes its documents, so it knows what each of them must be. */
final class Clerk {
    enum Write {
        INSERT,
        INCREMENT,
        REPLACE,
        DELETE,
        CHANGE_A,
        CHANGE_B,
        TRANSACTION
    }

    /** The first of its documents are never deleted and keep their keys, so that a reader can count on them. */
    static final int FIXED = 100;

    static final int DOCUMENTS = 600;
    static final int KEY_VALUES = 10_000;

    /** Deletes pass a fence, and would otherwise empty the collection while one is up. */
    private static final int MOST_DELETED = 200;

    private final Subject subject;
    private final MongoCollection<BsonDocument> orders;
    private final Random random;
    private final List<BsonDocument> documents = new ArrayList<>();
    private final Deque<BsonValue> deleted = new ArrayDeque<>();
    private int nextId;

    Clerk(Subject subject, int number) {
        this.subject = subject;
        this.orders = subject.collection();
        this.random = new Random(number);
        this.nextId = number * 1_000_000;
        for (int i = 0; i < DOCUMENTS; i++) {
            documents.add(fresh(new BsonInt32(nextId++), i < FIXED));
        }
        orders.insertMany(documents);
    }

    /** What has been acknowledged. */
    List<BsonDocument> documents() {
        return documents;
    }

    Write choose() {
        Write write = Write.values()[random.nextInt(Write.values().length)];
        return write == Write.DELETE && deleted.size() >= MOST_DELETED ? Write.INSERT : write;
    }

    /** Records a write only after its acknowledgement, so one that throws is expected to have had no effect. */
    void write(Write write) {
        int any = random.nextInt(documents.size());
        int loose = random.nextInt(FIXED, documents.size());
        switch (write) {
            case INSERT -> insert();
            case INCREMENT -> {
                matchedOne(orders.updateOne(filter(any), inc("n", 1)), any);
                add(any, 1);
            }
            case REPLACE -> {
                BsonDocument next = documents.get(any).clone().append("text", text());
                matchedOne(orders.replaceOne(filter(any), next), any);
                documents.set(any, next);
            }
            case DELETE -> {
                assertThat(orders.deleteOne(filter(loose)).getDeletedCount())
                        .as("deletes of %s", filter(loose))
                        .isOne();
                deleted.add(documents.remove(loose).get("_id"));
            }
            case CHANGE_A -> change(loose, "a");
            case CHANGE_B -> change(loose, "b");
            case TRANSACTION -> transfer(any, loose);
        }
    }

    /** Half of the time with an {@code _id} that was deleted, under new keys. */
    private void insert() {
        boolean again = !deleted.isEmpty() && random.nextBoolean();
        BsonDocument document = fresh(again ? deleted.getLast() : new BsonInt32(nextId++), false);
        orders.insertOne(document);
        documents.add(document);
        deleted.remove(document.get("_id"));
    }

    private void change(int index, String key) {
        BsonInt32 value = new BsonInt32(random.nextInt(KEY_VALUES));
        matchedOne(orders.updateOne(filter(index), set(key, value)), index);
        documents.get(index).put(key, value);
    }

    private void transfer(int from, int to) {
        try (ClientSession session = subject.db().cluster().client().startSession()) {
            session.startTransaction();
            matchedOne(orders.updateOne(session, filter(from), inc("n", -7)), from);
            matchedOne(orders.updateOne(session, filter(to), inc("n", 7)), to);
            commit(session);
        }
        add(from, -7);
        add(to, 7);
    }

    private static void commit(ClientSession session) {
        while (true) {
            try {
                session.commitTransaction();
                return;
            } catch (MongoException failure) {
                if (!failure.hasErrorLabel(MongoException.UNKNOWN_TRANSACTION_COMMIT_RESULT_LABEL)) {
                    throw failure;
                }
            }
        }
    }

    private void add(int index, int amount) {
        BsonDocument document = documents.get(index);
        document.put("n", new BsonInt32(document.getInt32("n").getValue() + amount));
    }

    private void matchedOne(UpdateResult result, int index) {
        assertThat(result.getMatchedCount()).as("matches of %s", filter(index)).isOne();
    }

    /** Holds every shard key that the tests use, as a change of key requires. */
    private BsonDocument filter(int index) {
        BsonDocument document = documents.get(index);
        return new BsonDocument("_id", document.get("_id"))
                .append("a", document.get("a"))
                .append("b", document.get("b"));
    }

    private BsonDocument fresh(BsonValue id, boolean fixed) {
        return new BsonDocument("_id", id)
                .append("a", new BsonInt32(random.nextInt(KEY_VALUES)))
                .append("b", new BsonInt32(random.nextInt(KEY_VALUES)))
                .append("fixed", new BsonInt32(fixed ? 1 : 0))
                .append("n", new BsonInt32(0))
                .append("text", text());
    }

    private BsonString text() {
        return new BsonString(Long.toHexString(random.nextLong()).repeat(random.nextInt(10, 40)));
    }
}
