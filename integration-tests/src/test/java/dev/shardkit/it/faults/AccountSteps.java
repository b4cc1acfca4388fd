package dev.shardkit.it.faults;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.it.faults.Setup.admin;
import static dev.shardkit.it.faults.Setup.fill;

import com.mongodb.MongoCommandException;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import dev.shardkit.it.Dump;
import dev.shardkit.it.Raw;
import dev.shardkit.it.cluster.TestCluster;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * Transfers, changes of the shard key, inserts and deletes, in a collection whose every byte is also kept here. The first
 * and the last branch never leave their shards, and so can both have one {@code _id}.
 */
final class AccountSteps implements Lane.Steps {
    static final String DATABASE = "lane_bank";
    static final String ACCOUNTS = DATABASE + ".accounts";

    /** Never written, so that only a backup that looks after migrations gets all of it. */
    static final String STOCK = DATABASE + ".stock";

    static final int BRANCHES = 40;
    private static final int OPENED = 3000;
    private static final int TWINS = 20;

    private final MongoClient client;
    private final boolean sharded;
    private final MongoCollection<BsonDocument> collection;
    private final Random random = new Random(1);
    private final List<Account> accounts = new ArrayList<>();
    private final Set<Account> twins = new HashSet<>();
    private final Dump opening;

    private record Account(int id, int branch, int balance) {
        BsonDocument key() {
            return doc("_id", id, "branch", branch);
        }

        BsonDocument document() {
            return doc("_id", id, "branch", branch, "balance", balance, "owner", "x".repeat(150));
        }
    }

    AccountSteps(TestCluster cluster) {
        client = cluster.client();
        sharded = !cluster.shardNames().isEmpty();
        collection = Setup.collection(client, ACCOUNTS).withDocumentClass(BsonDocument.class);
        if (sharded) {
            admin(client, "{enableSharding: '%s', primaryShard: 'shard0'}", DATABASE);
            admin(client, "{shardCollection: '%s', key: {branch: 1}}", ACCOUNTS);
            admin(
                    client,
                    "{moveRange: '%s', min: {branch: %s}, max: {branch: {$maxKey: 1}}, toShard: 'shard1'}",
                    ACCOUNTS,
                    BRANCHES / 2);
            admin(client, "{shardCollection: '%s', key: {_id: 'hashed'}}", STOCK);
        }
        IntStream.range(0, OPENED).forEach(id -> accounts.add(new Account(id, random.nextInt(BRANCHES), 1000)));
        collection.insertMany(accounts.stream().map(Account::document).toList());
        IntStream.range(0, TWINS).forEach(any -> toggleTwin());
        fill(client, STOCK, 400, "old");
        opening = Dump.of(client, DATABASE);
    }

    @Override
    public void take(int number) {
        int one = random.nextInt(accounts.size());
        Account account = accounts.get(one);
        switch (number % 8) {
            case 0 -> toggleTwin();
            case 1 -> collection.deleteOne(accounts.remove(one).key());
            case 2 -> {
                accounts.add(new Account(OPENED + number, random.nextInt(BRANCHES), 0));
                collection.insertOne(accounts.get(accounts.size() - 1).document());
            }
            case 3 -> change(Map.of(one, new Account(account.id, random.nextInt(BRANCHES), account.balance)));
            default -> {
                int other = (one + random.nextInt(1, accounts.size())) % accounts.size();
                Account payee = accounts.get(other);
                change(Map.of(
                        one, new Account(account.id, account.branch, account.balance - number),
                        other, new Account(payee.id, payee.branch, payee.balance + number)));
            }
        }
    }

    @Override
    public Supplier<Dump> state() {
        List<Account> all = Stream.concat(accounts.stream(), twins.stream()).toList();
        return () -> {
            SortedMap<String, Dump.Collection> collections = new TreeMap<>(opening.collections());
            collections.compute(
                    "accounts",
                    (name, old) -> new Dump.Collection(
                            old.options(),
                            old.indexes(),
                            old.sharding(),
                            all.stream()
                                    .map(account -> new Raw(account.document()))
                                    .sorted()
                                    .toList()));
            return new Dump(collections);
        };
    }

    private void toggleTwin() {
        Account twin = new Account(-1 - random.nextInt(TWINS), sharded && random.nextBoolean() ? BRANCHES - 1 : 0, 0);
        if (twins.remove(twin)) {
            collection.deleteOne(twin.key());
        } else {
            twins.add(twin);
            collection.insertOne(twin.document());
        }
    }

    private void change(Map<Integer, Account> byIndex) {
        try (ClientSession session = client.startSession()) {
            session.withTransaction(() -> {
                byIndex.forEach((index, next) -> collection.updateOne(
                        session,
                        accounts.get(index).key(),
                        doc("$set", doc("branch", next.branch, "balance", next.balance))));
                return true;
            });
            byIndex.forEach(accounts::set);
        } catch (MongoCommandException e) {
            // A document cannot go to a shard that still has its orphan. Nothing has changed then.
            if (!e.getErrorCodeName().equals("DuplicateKey")) {
                throw e;
            }
        }
    }
}
