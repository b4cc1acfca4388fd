package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.admin;
import static dev.shardkit.it.faults.Setup.fill;
import static dev.shardkit.it.faults.Setup.rows;
import static dev.shardkit.it.faults.Setup.shardInTwo;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoNamespace;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Indexes;
import dev.shardkit.cluster.Route;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.SandboxCluster;
import dev.shardkit.repository.Manifest;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.transfer.ReadOptions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Collections that are dropped, renamed, indexed, resharded or moved while a backup reads them. */
class CatalogChangeIT {
    private static final int ROWS = 600;
    private static final ReadOptions SLOWLY =
            ReadOptions.DEFAULT.withMaxRate(600_000).withRangeBytes(100_000).withParallel(1);

    private static SandboxCluster cluster;

    enum Change {
        DROP,
        DROP_AND_CREATE,
        RENAME,
        INDEX,
        RESHARD,
        MOVE_PRIMARY
    }

    /** What the tests know of a database. */
    private record State(
            Map<String, List<RawBsonDocument>> documents, Map<String, Integer> indexes, Map<String, BsonValue> keys) {
        State() {
            this(new HashMap<>(), new HashMap<>(), new HashMap<>());
        }
    }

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

    @ParameterizedTest
    @EnumSource(Change.class)
    void bothRoutesHoldAStateThatTheDatabaseWasIn(Change change, @TempDir Path folder) {
        MongoClient client = cluster.client();
        String name = change.name().toLowerCase(Locale.ROOT);
        shardInTwo(client, name + ".sharded", ROWS / 2);
        List.of("sharded", "plain", "untouched")
                .forEach(collection -> fill(client, name + "." + collection, ROWS, "old"));
        List<State> states = new ArrayList<>(List.of(live(name)));
        Folder repository = new Folder(folder);

        try (Job<Manifest> direct = Job.backup(cluster.uri(), repository, name, SLOWLY.withRoute(Route.DIRECT));
                Job<Manifest> routed = Job.backup(cluster.uri(), repository, name, SLOWLY.withRoute(Route.MONGOS))) {
            direct.awaitBytes(1);
            routed.awaitBytes(1);
            for (Runnable step : steps(change, name)) {
                step.run();
                states.add(live(name));
            }

            for (Job<Manifest> backup : List.of(direct, routed)) {
                State stored = stored(repository, backup.result().id());
                assertThat(backup.notices())
                        .as("only what was touched is read again")
                        .noneMatch(notice -> notice.contains("Starting again"));
                assertThat(states.contains(stored))
                        .as(
                                "%s holds %s with the indexes %s and keys %s, after %s",
                                backup.result().route(),
                                stored.documents().keySet(),
                                stored.indexes(),
                                stored.keys(),
                                backup.notices())
                        .isTrue();
            }
        }
        assertThat(repository.strays()).isEmpty();
    }

    /** Each is atomic, so a backup that takes a later snapshot can hold the state after any of them. */
    private static List<Runnable> steps(Change change, String name) {
        MongoClient client = cluster.client();
        MongoCollection<Document> sharded = Setup.collection(client, name + ".sharded");
        MongoCollection<Document> plain = Setup.collection(client, name + ".plain");
        return switch (change) {
            case DROP -> List.of(plain::drop, sharded::drop);
            case DROP_AND_CREATE ->
                List.of(
                        plain::drop,
                        () -> client.getDatabase(name).createCollection("plain"),
                        () -> plain.insertOne(new Document("_id", 1)));
            case RENAME ->
                List.of(
                        () -> plain.renameCollection(new MongoNamespace(name, "plainer")),
                        () -> sharded.renameCollection(new MongoNamespace(name, "plain")));
            case INDEX ->
                List.of(
                        () -> plain.createIndex(Indexes.ascending("edition")),
                        () -> sharded.createIndex(Indexes.ascending("edition")));
            case RESHARD ->
                List.of(() -> admin(
                        client,
                        "{reshardCollection: '%s.sharded', key: {edition: 1, _id: 1}, numInitialChunks: 2}",
                        name));
            case MOVE_PRIMARY -> List.of(() -> admin(client, "{movePrimary: '%s', to: 'shard1'}", name));
        };
    }

    private static State live(String database) {
        MongoClient client = cluster.client();
        State state = new State();
        for (String collection : client.getDatabase(database).listCollectionNames()) {
            String name = database + "." + collection;
            state.documents().put(name, rows(client, name));
            state.indexes()
                    .put(
                            name,
                            Setup.collection(client, name)
                                    .listIndexes()
                                    .into(new ArrayList<>())
                                    .size());
            BsonDocument entry = Setup.collection(client, "config.collections")
                    .find(Filters.eq(name), BsonDocument.class)
                    .first();
            state.keys().put(name, entry == null ? null : entry.get("key"));
        }
        return state;
    }

    private static State stored(Folder repository, String backup) {
        State state = new State();
        for (String name : repository.collections(backup)) {
            if (!name.startsWith("admin.")) {
                state.documents().put(name, repository.documents(backup, name));
                state.indexes()
                        .put(
                                name,
                                repository
                                        .definition(backup, name)
                                        .getArray("indexes")
                                        .size());
                state.keys().put(name, repository.definition(backup, name).get("shardKey"));
            }
        }
        return state;
    }
}
