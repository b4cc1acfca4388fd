package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.client.ClientSession;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import dev.shardkit.it.Cli;
import dev.shardkit.it.Dump;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.TestCluster;
import dev.shardkit.it.faults.Repeating;
import dev.shardkit.it.faults.Setup;
import dev.shardkit.sandbox.SandboxSpec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Collections that are made, changed, moved, resharded and dropped while changes are recorded. */
@Tag(Clusters.SIDE_PATH)
class CatalogReplayIT {
    private static TestCluster cluster;

    @RegisterExtension
    final Scratch scratch = new Scratch();

    private final Map<String, Dump> states = new LinkedHashMap<>();

    @BeforeAll
    static void start() {
        cluster = Clusters.startPrivate(SandboxSpec.sharded(2)
                .withParameter("reshardingMinimumOperationDurationMillis", 0)
                .withParameter("reshardingDelayBeforeRemainingOperationTimeQueryMillis", 0));
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void replaysDefinitions() {
        Db db = scratch.database(cluster).withZones();
        PointInTimeIT.shardInTwo(db, "sharded", "k", 5);
        db.zone("sharded", "{k: 5}", "{k: {$maxKey: 1}}", Db.WEST);
        db.insert("sharded", "{_id: 1, k: 1}", "{_id: 2, k: 7}", "{_id: 3, k: 7}");
        db.insert("a", "{_id: 'a'}");
        db.insert("b", "{_id: 'b'}");
        db.insert("again", "{_id: 'old'}");
        db.create("oldView", "viewOn: 'a', pipeline: []");
        Repo repo = scratch.backup(db);
        try (Following following = new Following(repo, db)) {
            db.create("checked", "validator: {n: {$gt: 0}}, collation: {locale: 'fr'}");
            db.index("checked", "{key: {n: 1}, name: 'n', expireAfterSeconds: 50}", "{key: {m: 1}, name: 'm'}");
            db.create("capped", "capped: true, size: 4096, max: 2");
            db.insert("capped", 3, id -> "{_id: " + -id + "}");
            db.create("clustered", "clusteredIndex: {key: {_id: 1}, unique: true}, expireAfterSeconds: 99");
            db.create("series", "timeseries: {timeField: 't', metaField: 'm'}");
            db.insert("series", "{t: {$date: 0}, m: 1}");
            db.create("view", "viewOn: 'a', pipeline: []");
            db.insert("system.js", "{_id: 'f', value: {$code: 'x'}}");
            db.index("sharded", "{key: {k: 1, j: 1}, name: 'kj'}", "{key: {z: 1}, name: 'z'}");
            repo.backup(db).succeeded();
            remember(db);

            rename(db, "a", "swap");
            rename(db, "b", "a");
            rename(db, "swap", "b");
            db.insert("a", "{_id: 'once b'}");
            db.run("{drop: 'again'}");
            db.insert("again", "{_id: 'new'}");
            db.run("{drop: 'oldView'}");
            db.run("{collMod: 'view', viewOn: 'b', pipeline: [{$match: {}}]}");
            db.run("{collMod: 'checked', validator: {n: {$gt: 1}}, validationAction: 'warn'}");
            db.run("{collMod: 'checked', index: {keyPattern: {n: 1}, expireAfterSeconds: 70, hidden: true}}");
            db.run("{collMod: 'checked', index: {name: 'm', prepareUnique: true}}");
            db.run("{collMod: 'checked', index: {name: 'm', unique: true}}");
            db.run("{collMod: 'checked', changeStreamPreAndPostImages: {enabled: true}}");
            db.run("{collMod: 'capped', cappedSize: 8192, cappedMax: 5}");
            db.run("{collMod: 'clustered', expireAfterSeconds: 'off'}");
            db.run("{collMod: 'series', timeseries: {granularity: 'hours'}}");
            db.run("{dropIndexes: 'sharded', index: 'z'}");
            db.admin().run("{refineCollectionShardKey: '%s', key: {k: 1, j: 1}}", db.ns("sharded"));
            db.collection("sharded").updateMany(Filters.empty(), Updates.set("n", 1));
            db.run("{aggregate: 'sharded', pipeline: [{$out: 'out'}], cursor: {}}");
            remember(db);

            db.admin().run("{movePrimary: '%s', to: 'shard1'}", db.name());
            db.insert("a", "{_id: 'moved'}");
            db.insert("capped", "{_id: -9}");
            db.insert("series", "{t: {$date: 1}, m: 1}");
            db.run("{drop: 'b'}");
            db.shard("series", "{m: 1, t: 1}");
            db.shard("again", "{_id: 1}");
            rename(db, "sharded", "renamed");
            db.insert("renamed", "{_id: 4, k: 9, j: 1}");
            remember(db);
            // One shard builds this, and the other cannot.
            assertThatThrownBy(() -> db.index("renamed", "{key: {k: 1, j: 1, x: 1}, name: 'half', unique: true}"))
                    .hasMessageContaining("11000");
            assertThat(following.said("gap")).isFalse();
        }
        repo.verify(db, "--at", "latest").succeeded();
        assertRestoresEach(repo, db);
        assertThat(repo.run("list", "--json").succeeded().json().getArray("gaps"))
                .isEmpty();
        assertThat(incidents(repo).stream()
                        .map(each -> text(each, "type") + " "
                                + text(each, "name").replaceAll("^.*?\\.|\\.[-0-9a-f]{36}", "")))
                .containsExactly(
                        "rename a",
                        "rename b",
                        "rename swap",
                        "drop again",
                        "drop oldView",
                        "rename tmp.agg_out",
                        "drop b",
                        "rename sharded");
    }

    @Test
    void replaysAcrossBothKindsOfResharding() {
        Db db = scratch.database(cluster);
        PointInTimeIT.shardInTwo(db, "orders", "k", 100);
        db.insert("orders", 200, id -> "{_id: " + id + ", k: " + id + ", c: " + id % 50 + ", r: " + -id + ", n: 0}");
        db.index("orders", "{key: {n: 1}, name: 'n', expireAfterSeconds: 99}");
        Repo repo = scratch.repository();
        String first = Repo.id(repo.backup(db, "--json"));
        List<String> where = List.of(db.ns("orders"), "--uri", cluster.uri());
        try (Following following = new Following(repo, db)) {
            try (Repeating writes = new Repeating(() -> churn(db))) {
                CompletableFuture<Cli.Result> job = CompletableFuture.supplyAsync(
                        () -> Cli.run(
                                "reshard", "start", where, "--key", "{c: 'hashed'}", "--hold", "--fence", "validator"),
                        task -> new Thread(task).start());
                Setup.eventually()
                        .until(() -> job.isDone()
                                || Cli.run("reshard", "status", where).out().contains("holding"));
                // This backup holds nothing of the copy, which exists by now.
                repo.backup(db).succeeded();
                Cli.run("reshard", "cutover", where, "--fence", "validator").succeeded();
                job.join().succeeded();
                writes.awaitNext();
            }
            remember(db);
            try (Repeating writes = new Repeating(() -> churn(db))) {
                db.admin().run("{reshardCollection: '%s', key: {r: 1}, numInitialChunks: 2}", db.ns("orders"));
                writes.awaitNext();
            }
            remember(db);
            assertThat(following.said("gap")).isFalse();
        }
        repo.verify(db, "--at", "latest").succeeded();
        repo.verify(db, first, "--at", "latest").succeeded();
        assertThat(repo.run("list", "--json").succeeded().json().getArray("gaps"))
                .isEmpty();
        assertThat(incidents(repo)).isEmpty();
        Db target = scratch.namesake(db, Clusters.twoShards());
        states.forEach((time, state) -> {
            repo.restore(target, "--at", time, "--drop").succeeded();
            repo.verify(target, "--at", time).succeeded();
            Dump.Collection found = target.dump().collections().get("orders");
            assertThat(found.documents())
                    .isEqualTo(state.collections().get("orders").documents());
            assertThat(found.sharding())
                    .isEqualTo(state.collections().get("orders").sharding());
        });
    }

    private static void churn(Db db) {
        int id = ThreadLocalRandom.current().nextInt(250);
        if (db.collection("orders")
                                .updateOne(Filters.eq(id), Updates.inc("n", 1))
                                .getMatchedCount()
                        == 0
                && db.collection("orders").find(Filters.eq(id)).first() == null) {
            db.collection("orders")
                    .insertOne(BsonDocument.parse(
                            "{_id: " + id + ", k: " + id + ", c: " + id % 50 + ", r: " + -id + ", n: 0}"));
        } else if (id % 10 == 0) {
            db.collection("orders").deleteOne(Filters.eq(id));
        }
        LockSupport.parkNanos(20_000_000);
    }

    @Test
    void findsTheTimeBeforeAnAccident() {
        Db db = scratch.database(cluster);
        PointInTimeIT.shardInTwo(db, "orders", "_id", 150);
        db.insert("orders", 300, id -> "{_id: " + id + "}");
        db.insert("other", "{_id: 1}");
        db.create("series", "timeseries: {timeField: 't'}");
        Repo repo = scratch.backup(db);
        List<Dump> before = new ArrayList<>();
        try (Following following = new Following(repo, db)) {
            db.run("{drop: 'series'}");
            db.insert("later", "{_id: 2}");
            before.add(db.dump());
            try (ClientSession session = cluster.client().startSession()) {
                session.withTransaction(() -> {
                    db.collection("other").insertOne(session, BsonDocument.parse("{_id: 3}"));
                    return db.collection("orders").deleteMany(session, Filters.gte("_id", 150));
                });
            }
            before.add(db.dump());
            db.run("{dropDatabase: 1}");
            db.insert("fresh", "{_id: 1}");
            assertThat(following.said("gap")).isFalse();
        }
        List<BsonDocument> found = incidents(repo);
        assertThat(found.stream().map(each -> text(each, "type") + " " + text(each, "name")))
                .containsExactlyInAnyOrder(
                        "drop " + db.ns("series"),
                        "deletes " + db.ns("orders"),
                        "drop " + db.ns("orders"),
                        "drop " + db.ns("other"),
                        "drop " + db.ns("later"),
                        "dropDatabase " + db.name());
        assertThat(repo.run("changes").succeeded().out())
                .contains("150 documents deleted", "database dropped", "--at ");
        assertThat(repo.run("changes", "--min-deletes", 151, "--include", db.ns("orders"))
                        .succeeded()
                        .out())
                .doesNotContain("deleted", "other");
        for (BsonDocument incident : found) {
            int index = List.of("deletes", "dropDatabase").indexOf(text(incident, "type"));
            if (index >= 0) {
                states.put(text(incident, "before"), before.get(index));
            }
        }
        assertRestoresEach(repo, db);
        repo.verify(db, "--at", "latest").succeeded();
    }

    @Test
    @Tag(Clusters.SIDE_PATH)
    void tellsAClonedCappedCollectionFromAnEmptyOne() {
        Db db = scratch.database(Clusters.replicaSet());
        db.insert("log", "{_id: 1}", "{_id: 2}");
        Repo repo = scratch.backup(db);
        try (Following following = new Following(repo, db)) {
            db.run("{create: 'plain', capped: true, size: 4096}");
            db.insert("plain", "{_id: 7}");
            db.run("{cloneCollectionAsCapped: 'log', toCollection: 'clone', size: 4096}");
        }

        repo.run("export", db.ns("clone"), "--at", "latest").failed("cloneCollectionAsCapped");
        assertThat(repo.run("export", db.ns("plain"), "--at", "latest")
                        .succeeded()
                        .out())
                .contains("7");
    }

    @Test
    void refusesCollectionsWhoseDocumentsWereNotRecorded() {
        Db db = scratch.database(Clusters.replicaSet());
        db.insert("kept", "{_id: 1}");
        db.insert("log", "{_id: 1}");
        db.insert("unseen", "{_id: 1}");
        Repo repo = scratch.backup(db, "--exclude", db.ns("unseen"));
        String good;
        String bad;
        try (Following following = new Following(repo, db, db.ns("unseen"))) {
            db.insert("kept", "{_id: 2}");
            good = Following.now(db);
            rename(db, "unseen", "seen");
            db.run("{convertToCapped: 'log', size: 4096}");
            db.insert("kept", "{_id: 3}");
            bad = Following.now(db);
            db.insert("kept", "{_id: 4}");
            repo.backup(db, "--exclude", db.ns("unseen")).succeeded();
            db.insert("seen", "{_id: 2}");
            assertThat(following.said("gap")).isFalse();
        }
        Db target = scratch.namesake(db, Clusters.standalone());
        repo.restore(target, "--at", bad)
                .failed(
                        "renamed from " + db.ns("unseen"),
                        "convertToCapped",
                        "--exclude",
                        "nearest earlier",
                        "nearest later");
        repo.run("export", db.ns("log"), "--at", bad).failed("convertToCapped");
        assertThat(target.names()).isEmpty();
        repo.restore(target, "--at", bad, "--exclude", db.ns("seen"), "--exclude", db.ns("log"))
                .succeeded();
        assertThat(target.collection("kept").countDocuments()).isEqualTo(3);
        repo.run("verify", "--at", good).succeeded();
        repo.verify(db, "--at", "latest").succeeded();
        BsonDocument listed = repo.run("list", "--json").succeeded().json();
        assertThat(listed.getArray("ranges")).hasSize(2);
        assertThat(listed.getArray("gaps").toString()).contains(db.ns("seen"), db.ns("log"));
    }

    private void remember(Db db) {
        Dump state = db.dump();
        states.put(Following.now(db), state);
    }

    private void assertRestoresEach(Repo repo, Db db) {
        Db target = scratch.namesake(db, Clusters.standalone());
        String first = text(
                repo.run("list", "--json").json().getArray("backups").get(0).asDocument(), "id");
        states.forEach((time, state) -> {
            target.run("{dropDatabase: 1}");
            repo.restore(target, first, "--at", time).succeeded();
            target.dump().assertSameAs(state.unsharded());
        });
    }

    private static void rename(Db db, String from, String to) {
        db.admin().run("{renameCollection: '%s', to: '%s'}", db.ns(from), db.ns(to));
    }

    private static List<BsonDocument> incidents(Repo repo) {
        return repo.run("changes", "--json").succeeded().json().getArray("changes").stream()
                .map(BsonValue::asDocument)
                .toList();
    }

    private static String text(BsonDocument document, String field) {
        return document.getString(field).getValue();
    }
}
