package dev.shardkit.it.faults;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.it.faults.Setup.shardInTwo;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import dev.shardkit.transfer.ReadOptions;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.bson.Document;
import org.bson.RawBsonDocument;

/** Accounts on two shards, whose total no transfer changes. The first and last quarter never leave their shard. */
record Bank(MongoClient client) {
    static final String NAME = "bank";
    static final String ACCOUNTS = "bank.accounts";
    static final int COUNT = 4000;
    private static final int OPENING_BALANCE = 1000;
    private static final int BYTES = COUNT * 100;

    /** At this rate a batch holds an eighth of the accounts, so that every shard needs {@code getMore}. */
    static final ReadOptions SMALL_BATCHES = ReadOptions.DEFAULT.withMaxRate(2 * BYTES);

    static final long HALF_BYTES = BYTES / 2;

    static Bank open(MongoClient client) {
        shardInTwo(client, ACCOUNTS, COUNT / 2);
        Setup.collection(client, ACCOUNTS)
                .insertMany(IntStream.range(0, COUNT)
                        .mapToObj(id -> new Document("_id", id)
                                .append("balance", OPENING_BALANCE)
                                .append("owner", "x".repeat(61)))
                        .toList());
        return new Bank(client);
    }

    void transfer(int from, int to) {
        MongoCollection<Document> accounts = Setup.collection(client, ACCOUNTS);
        int amount = ThreadLocalRandom.current().nextInt(1, 100);
        try (ClientSession session = client.startSession()) {
            session.startTransaction();
            accounts.updateOne(session, Filters.eq(from), Updates.inc("balance", -amount));
            accounts.updateOne(session, Filters.eq(to), Updates.inc("balance", amount));
            session.commitTransaction();
        }
    }

    /** The accounts lie beyond the first batch, which would wait for a prepared transaction by itself. */
    CompletableFuture<Void> halfCommit(FailPoint commit) {
        CompletableFuture<Void> transfer =
                CompletableFuture.runAsync(() -> transfer(900, COUNT - 100), task -> new Thread(task).start());
        commit.awaitEntered();
        return transfer;
    }

    void transferAtRandom() {
        Random random = ThreadLocalRandom.current();
        transfer(random.nextInt(COUNT / 2), random.nextInt(COUNT / 2, COUNT));
    }

    /** Moves one of the middle eighths to the shard that does not have it. */
    void migrateAtRandom() {
        int min = ThreadLocalRandom.current().nextInt(2, 6) * COUNT / 8;
        Setup.moveAway(client, ACCOUNTS, doc("_id", min), doc("_id", min + COUNT / 8));
    }

    static void assertWhole(Folder repository, String backup, String description) {
        List<RawBsonDocument> accounts = repository.documents(backup, ACCOUNTS);
        assertThat(accounts.size()).as("accounts, %s", description).isEqualTo(COUNT);
        assertThat(accounts.stream()
                        .map(account -> account.get("_id"))
                        .distinct()
                        .count())
                .as("different accounts, %s", description)
                .isEqualTo(COUNT);
        assertThat(accounts.stream()
                        .mapToInt(account -> account.getInt32("balance").getValue())
                        .sum())
                .as("total, %s", description)
                .isEqualTo(COUNT * OPENING_BALANCE);
    }
}
