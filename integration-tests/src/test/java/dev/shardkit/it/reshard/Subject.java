package dev.shardkit.it.reshard;

import static com.mongodb.client.model.Filters.eq;
import static com.mongodb.client.model.Filters.regex;
import static dev.shardkit.it.faults.Setup.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Connection;
import dev.shardkit.it.Cli;
import dev.shardkit.it.Dump;
import dev.shardkit.it.Raw;
import dev.shardkit.it.cases.Db;
import dev.shardkit.reshard.FenceChoice;
import dev.shardkit.reshard.ReshardRequest;
import dev.shardkit.routing.ShardKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * The collection that a test reshards, alone in its database, and the commands on it.
 *
 * @param uri the one that shardkit is given
 */
record Subject(Db db, String uri) {
    static final String NAME = "orders";

    /** So that a busy machine does not make a cut-over start again. */
    static final Duration AMPLE_BUDGET = Duration.ofSeconds(20);

    Subject(Db db) {
        this(db, db.cluster().uri());
    }

    /** Sharded by {@code {a: "hashed"}}, and holding <code>{_id: i, a: i, b: i}</code> for each i below the count. */
    static Subject numbered(Db db, int count) {
        db.shard(NAME, "{a: 'hashed'}");
        db.insert(NAME, count, i -> "{_id: %d, a: %1$d, b: %1$d}".formatted(i));
        return new Subject(db);
    }

    String ns() {
        return db.ns(NAME);
    }

    MongoCollection<BsonDocument> collection() {
        return db.collection(NAME);
    }

    ReshardRequest request(String key) {
        return request(uri, ns(), key);
    }

    static ReshardRequest request(String uri, String namespace, String key) {
        return ReshardRequest.of(Connection.to(uri), Namespace.parse(namespace), ShardKey.parse(key))
                .withFence(FenceChoice.VALIDATOR)
                .withCutoverBudget(AMPLE_BUDGET);
    }

    Cli.Result run(String command, Object... options) {
        return Cli.run("reshard", command, ns(), "--uri", uri, List.of(options));
    }

    Cli.Result start(String key, Object... options) {
        return run("start", "--key", key, "--cutover-budget", AMPLE_BUDGET.toMillis(), List.of(options));
    }

    CompletableFuture<Cli.Result> startInBackground(String key, Object... options) {
        return inBackground(() -> start(key, options));
    }

    static <T> CompletableFuture<T> inBackground(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, task -> new Thread(task).start());
    }

    static <T> T outcome(CompletableFuture<T> background) {
        eventually().until(background::isDone);
        return background.join();
    }

    BsonDocument status() {
        return run("status", "--json").succeeded().json();
    }

    String phase() {
        return status().getString("phase").getValue();
    }

    /** Fails with the job's output if it ends first. */
    void awaitPhase(String phase, CompletableFuture<Cli.Result> job) {
        eventually().pollInterval(Duration.ofMillis(200)).until(() -> job.isDone() || phase().equals(phase));
        assertThat(job.getNow(null))
                .as("the end of a job that should be %s", phase)
                .isNull();
    }

    /** The name of the job's copy, within the database. */
    String shadow() {
        List<String> shadows = db.names().stream()
                .filter(name -> name.startsWith("_shardkit.shadow."))
                .toList();
        assertThat(shadows).hasSize(1);
        return shadows.get(0);
    }

    Dump.Collection dump() {
        return Dump.of(db.cluster().client(), db.name(), NAME::equals)
                .collections()
                .get(NAME);
    }

    BsonValue uuid() {
        return listed().getDocument("info").get("uuid");
    }

    /** Without the two that a server adds, at their defaults, once a collection has had any validator. */
    BsonDocument options() {
        BsonDocument options = listed().getDocument("options");
        BsonDocument.parse("{validationLevel: 'strict', validationAction: 'error'}")
                .forEach(options::remove);
        return options;
    }

    List<BsonDocument> chunks() {
        return config("chunks").find(eq("uuid", uuid())).sort(eq("min", 1)).into(new ArrayList<>());
    }

    void assertKey(String key) {
        assertThat(new Raw(entry().getDocument("key"))).isEqualTo(new Raw(BsonDocument.parse(key)));
    }

    /** Byte for byte, in any order. */
    void assertHolds(List<Raw> expected) {
        assertThat(expected).isNotEmpty();
        only(dump().documents()).assertSameAs(only(expected.stream().sorted().toList()));
    }

    /** The job has ended with this key and these documents, and has left nothing behind. */
    void assertResharded(String key, List<Raw> expected) {
        assertKey(key);
        assertHolds(expected);
        assertNoTrace();
    }

    void assertNoTrace() {
        String reserved = "^" + db.name() + "\\._shardkit";
        assertThat(db.names()).isEqualTo(Set.of(NAME));
        assertThat(config("collections").find(regex("_id", reserved))).isEmpty();
        assertThat(config("tags").find(regex("ns", reserved))).isEmpty();
        assertThat(options().toJson()).doesNotContain("shardkit");
        assertThat(entry().toJson()).doesNotContain("Migrations\": false");
    }

    MongoCollection<BsonDocument> config(String name) {
        return new Db(db.cluster(), "config").collection(name);
    }

    private BsonDocument entry() {
        BsonDocument entry = config("collections").find(eq(ns())).first();
        return entry == null ? new BsonDocument() : entry;
    }

    private BsonDocument listed() {
        return db.cluster()
                .client()
                .getDatabase(db.name())
                .listCollections(BsonDocument.class)
                .filter(eq("name", NAME))
                .first();
    }

    private static Dump only(List<Raw> documents) {
        return new Dump(new TreeMap<>(
                Map.of(NAME, new Dump.Collection(new Raw(new BsonDocument()), List.of(), List.of(), documents))));
    }
}
