package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.ClientSession;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import dev.shardkit.history.Moment;
import dev.shardkit.it.Dump;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.faults.Repeating;
import dev.shardkit.it.faults.Setup;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Restores to recorded times, judged by what the driver read from the source at those times. */
class PointInTimeIT {
    private static final int IDS = 30;
    private static final int ACCOUNTS = 40;

    @RegisterExtension
    final Scratch scratch = new Scratch();

    @Test
    @Tag(Clusters.MAIN_PATH)
    void restoresTwentyRandomTimesByteForByte() {
        Random random = new Random(Long.getLong("seed", 4));
        Edits edits = new Edits(random);
        Db db = scratch.database(Clusters.twoShards());
        shardInTwo(db, "sharded", "k", 50);
        shardInTwo(db, "moving", "k", 50);
        db.insert("moving", 3, id -> "{_id: " + id + ", k: " + id + "}");
        db.create("capped", "capped: true, size: 100000, max: 12");
        db.create("series", "timeseries: {timeField: 't', metaField: 'm'}");
        for (String name : List.of("sharded", "plain")) {
            db.insert(name, IDS, id -> "{_id: " + id + ", k: " + id * 3 + ", " + edits.fields() + "}");
        }
        Repo repo = scratch.backup(db);
        Map<String, Dump> states = new LinkedHashMap<>();
        try (Following following = new Following(repo, db)) {
            while (states.size() < 20) {
                for (int left = 10 + random.nextInt(50); left > 0; left--) {
                    write(db, random, edits);
                }
                if (states.size() == 6) {
                    db.move("sharded", "{k: 20}", "{k: 50}", "shard1");
                } else if (states.size() == 12) {
                    repo.backup(db, "--incremental").succeeded();
                }
                Dump state = db.dump();
                states.put(Following.now(db), state);
            }
            assertThat(following.said("gap")).isFalse();
        }
        Db target = scratch.namesake(db, Clusters.standalone());
        states.forEach((time, state) -> {
            repo.restore(target, "--at", time, "--drop").succeeded().said(time);
            target.dump().assertSameAs(state.unsharded());
        });
        repo.verify(db, "--at", "latest", "--changes").succeeded();
    }

    private static void write(Db db, Random random, Edits edits) {
        String name = random.nextBoolean() ? "sharded" : "plain";
        int id = random.nextInt(IDS);
        BsonDocument filter = BsonDocument.parse("{_id: " + id + "}");
        BsonDocument old = db.collection(name).find(filter).first();
        if (old == null) {
            db.insert(name, "{_id: " + id + ", k: " + random.nextInt(100) + ", " + edits.fields() + "}");
            return;
        }
        filter = new BsonDocument("k", old.get("k")).append("_id", old.get("_id"));
        switch (random.nextInt(16)) {
            case 0 -> db.collection(name).deleteOne(filter);
            case 1, 7 -> changeKey(db, id % 3, random.nextInt(100));
            case 2 ->
                db.collection(name)
                        .replaceOne(
                                filter,
                                BsonDocument.parse(
                                        "{k: " + old.getInt32("k").getValue() + ", " + edits.fields() + "}"));
            case 3, 4 -> db.insert("capped", 1 + random.nextInt(3), each -> "{_id: " + random.nextLong() + "}");
            case 5, 6 ->
                db.insert(
                        "series",
                        3,
                        each -> "{t: {$date: " + random.nextInt(9_000_000) + "}, m: " + random.nextInt(2) + ", v: "
                                + random.nextInt(9) + "}");
            default ->
                db.cluster()
                        .client()
                        .getDatabase(db.name())
                        .runCommand(BsonDocument.parse("{update: '" + name + "', updates: [{q: {_id: {$in: [" + id
                                + ", " + random.nextInt(IDS) + "]}}, multi: true, " + edits.update() + "}]}"));
        }
    }

    /** In a collection of its own, because the server cannot move a document that has a dot in a field's name. */
    private static void changeKey(Db db, int id, int key) {
        db.collection("moving")
                .updateOne(
                        db.collection("moving").find(Filters.eq(id)).first(),
                        Updates.combine(Updates.set("k", key), Updates.inc("moves", 1)));
    }

    /** It cuts just where the source's own stream shows one shard's half of a transfer without the other's. */
    @Test
    @Tag(Clusters.SIDE_PATH)
    void keepsTransactionsWhole() {
        Db db = scratch.database(Clusters.twoShards());
        shardInTwo(db, "accounts", "_id", ACCOUNTS / 2);
        db.insert("accounts", ACCOUNTS, id -> "{_id: " + id + ", balance: 100}");
        Repo repo = scratch.repository();
        BsonTimestamp start;
        try (Following following = new Following(repo, db);
                Repeating one = new Repeating(() -> transfer(db));
                Repeating other = new Repeating(() -> transfer(db))) {
            assertThat(following.said("until a backup")).isTrue();
            one.awaitNext();
            repo.backup(db).succeeded();
            start = Moment.parse(Following.now(db)).time();
            long before = one.succeeded() + other.succeeded();
            Setup.eventually().until(() -> one.succeeded() + other.succeeded() > before + 150);
        }
        List<BsonTimestamp> cuts = halfWayTimes(db, start);
        assertThat(cuts).hasSizeGreaterThan(5);
        for (BsonTimestamp cut : cuts.subList(0, Math.min(25, cuts.size()))) {
            List<BsonDocument> accounts = repo.run("export", db.ns("accounts"), "--at", Following.at(cut))
                    .succeeded()
                    .out()
                    .lines()
                    .map(BsonDocument::parse)
                    .toList();
            assertThat(accounts).hasSize(ACCOUNTS);
            assertThat(accounts.stream()
                            .mapToInt(account -> account.getInt32("balance").getValue())
                            .sum())
                    .as("total at %s", cut)
                    .isEqualTo(ACCOUNTS * 100);
        }
        repo.verify(db, "--at", "latest").succeeded();
    }

    private static void transfer(Db db) {
        Random random = ThreadLocalRandom.current();
        int amount = random.nextInt(1, 50);
        try (ClientSession session = db.cluster().client().startSession()) {
            session.startTransaction();
            db.collection("accounts")
                    .updateOne(session, Filters.eq(random.nextInt(ACCOUNTS / 2)), Updates.inc("balance", -amount));
            db.collection("accounts")
                    .updateOne(
                            session,
                            Filters.eq(random.nextInt(ACCOUNTS / 2, ACCOUNTS)),
                            Updates.inc("balance", amount));
            session.commitTransaction();
        }
    }

    private static List<BsonTimestamp> halfWayTimes(Db db, BsonTimestamp start) {
        Map<Object, BsonTimestamp> firsts = new HashMap<>();
        List<BsonTimestamp> times = new ArrayList<>();
        try (var events =
                db.collection("accounts").watch().startAtOperationTime(start).cursor()) {
            for (int left = 250; left > 0; left--) {
                var event = events.next();
                BsonTimestamp first =
                        firsts.putIfAbsent(List.of(event.getLsid(), event.getTxnNumber()), event.getClusterTime());
                if (first != null && !first.equals(event.getClusterTime())) {
                    times.add(first);
                }
            }
        }
        return times;
    }

    @Test
    void restoresASelectionUnderOtherNamesOntoOtherShards() {
        Db db = scratch.database(Clusters.replicaSet());
        db.insert("orders", 50, id -> "{_id: " + id + ", n: 0}");
        db.insert("secrets", "{_id: 1}");
        Repo repo = scratch.backup(db, "--exclude", db.ns("secrets"));
        Dump expected;
        String time;
        try (Following following = new Following(repo, db, db.ns("secrets"))) {
            assertThat(following.said("until a backup")).isFalse();
            db.collection("orders").updateMany(Filters.lt("_id", 20), Updates.inc("n", 1));
            db.insert("secrets", "{_id: 2}");
            // Both events are larger than a document may be, and the server splits the one with the long key.
            db.insert("large", List.of(large(1, 16 << 20)));
            db.insert("large", List.of(large(300_000, 14_800_000)));
            db.insert("orders", "{_id: 'late'}");
            expected = Dump.of(db.cluster().client(), db.name(), "orders"::equals);
            time = Following.now(db);
            db.run("{drop: 'orders'}");
        }
        Db target = scratch.database(Clusters.threeShards());
        List<String> mapping = List.of(
                "--at",
                time,
                "--include",
                db.ns("orders"),
                "--rename",
                db.ns("*=") + target.ns("*"),
                "--shard-key",
                db.ns("orders") + "={n: 1}");
        BsonDocument result =
                repo.restore(target, mapping, "--json").succeeded().json();
        assertThat(result.getDocument("at").getString("clusterTime").getValue()).isEqualTo(time);
        assertThat(target.names()).containsExactly("orders");
        assertThat(target.dump().collections().get("orders").documents())
                .isEqualTo(expected.collections().get("orders").documents());
        repo.verify(target, mapping).succeeded();
        repo.verify(db, "--at", "latest").succeeded();
        repo.verify(db, "--at", time).failed("orders is missing");
        assertThat(repo.run("list").succeeded().out()).doesNotContain("GAP");
    }

    static BsonDocument large(int idLength, int size) {
        return new BsonDocument("_id", new BsonString("k".repeat(idLength)))
                .append("b", new BsonBinary(new byte[size - idLength - 23]));
    }

    static void shardInTwo(Db db, String collection, String field, int middle) {
        db.admin().run("{enableSharding: '%s', primaryShard: 'shard0'}", db.name());
        db.shard(collection, "{" + field + ": 1}");
        db.move(collection, "{" + field + ": " + middle + "}", "{" + field + ": {$maxKey: 1}}", "shard1");
    }
}
