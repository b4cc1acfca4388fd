package dev.shardkit.it.faults;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoNamespace;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import dev.shardkit.it.cluster.SandboxCluster;
import dev.shardkit.sandbox.SandboxServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.bson.RawBsonDocument;

/** Small steps that the fault tests share. */
public final class Setup {
    /** Far longer than anything takes, so that only a hang reaches it. */
    public static final Duration PATIENCE = Duration.ofMinutes(2);

    static final int ROW_BYTES = 1000;

    private Setup() {}

    public static ConditionFactory eventually() {
        return Awaitility.await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(20));
    }

    /** Runs a command written as JSON, with {@code %s} for the arguments. */
    public static Document admin(MongoClient client, String command, Object... arguments) {
        String json = command;
        for (Object argument : arguments) {
            json = json.replaceFirst("%s", String.valueOf(argument));
        }
        return client.getDatabase("admin").runCommand(Document.parse(json));
    }

    /** Inserts documents of about {@link #ROW_BYTES} that compress little, with {@code _id}s from 0. */
    static void fill(MongoClient client, String namespace, int count, String edition) {
        Random random = new Random(count);
        List<Document> documents = new ArrayList<>();
        for (int id = 0; id < count; id++) {
            byte[] noise = new byte[ROW_BYTES - 40];
            random.nextBytes(noise);
            documents.add(new Document("_id", id).append("edition", edition).append("noise", noise));
        }
        collection(client, namespace).insertMany(documents);
    }

    /** Shards by {@code _id}, with the values from {@code middle} up on the second shard. */
    static void shardInTwo(MongoClient client, String namespace, int middle) {
        admin(
                client,
                "{enableSharding: '%s', primaryShard: 'shard0'}",
                new MongoNamespace(namespace).getDatabaseName());
        admin(client, "{shardCollection: '%s', key: {_id: 1}}", namespace);
        admin(
                client,
                "{moveRange: '%s', min: {_id: %s}, max: {_id: {$maxKey: 1}}, toShard: 'shard1'}",
                namespace,
                middle);
    }

    /** Moves a range to the one of two shards that does not have it. */
    static void moveAway(MongoClient client, String namespace, BsonDocument min, BsonDocument max) {
        Object uuid = collection(client, "config.collections")
                .find(Filters.eq(namespace))
                .first()
                .get("uuid");
        String owner = collection(client, "config.chunks")
                .find(Filters.and(Filters.eq("uuid", uuid), Filters.lte("min", min)))
                .sort(new Document("min", -1))
                .first()
                .getString("shard");
        client.getDatabase("admin")
                .runCommand(doc(
                        "moveRange",
                        namespace,
                        "min",
                        min,
                        "max",
                        max,
                        "toShard",
                        owner.equals("shard0") ? "shard1" : "shard0"));
    }

    /** No earlier than any write that this client has had acknowledged. */
    static BsonTimestamp clusterTime(MongoClient client) {
        return admin(client, "{ping: 1}").getEmbedded(List.of("$clusterTime", "clusterTime"), BsonTimestamp.class);
    }

    /** Becomes true once the servers can no longer read this collection as it is now. They must be getting writes. */
    static Callable<Boolean> snapshotExpired(MongoClient client, String namespace) {
        MongoNamespace name = new MongoNamespace(namespace);
        BsonDocument find = doc(
                "find",
                name.getCollectionName(),
                "limit",
                1,
                "readConcern",
                doc("level", "snapshot", "atClusterTime", clusterTime(client)));
        return () -> {
            try {
                client.getDatabase(name.getDatabaseName()).runCommand(find);
                return false;
            } catch (MongoCommandException refused) {
                return Set.of("SnapshotTooOld", "StaleChunkHistory").contains(refused.getErrorCodeName());
            }
        };
    }

    static MongoCollection<Document> collection(MongoClient client, String namespace) {
        MongoNamespace name = new MongoNamespace(namespace);
        return client.getDatabase(name.getDatabaseName()).getCollection(name.getCollectionName());
    }

    /** The documents, by {@code _id}. */
    static List<RawBsonDocument> rows(MongoClient client, String namespace) {
        return collection(client, namespace)
                .find(RawBsonDocument.class)
                .sort(new Document("_id", 1))
                .into(new ArrayList<>());
    }

    static List<SandboxServer> members(SandboxCluster cluster, String set) {
        return cluster.sandbox().servers().stream()
                .filter(server -> set.equals(server.setName()))
                .toList();
    }

    /** Waits until the replica set has one. */
    public static SandboxServer primary(SandboxCluster cluster, String set) {
        try (MongoClient client = cluster.connect(cluster.shardUri(set))) {
            String address = eventually()
                    .ignoreExceptions()
                    .until(() -> admin(client, "{hello: 1}").getString("primary"), Objects::nonNull);
            return members(cluster, set).stream()
                    .filter(server -> server.address().equals(address))
                    .findFirst()
                    .orElseThrow();
        }
    }

    /** What restores have left on a deployment: journals, staging collections, and their sharding metadata. */
    static List<String> debris(MongoClient client) {
        List<String> names = new ArrayList<>();
        for (String database : client.listDatabaseNames()) {
            client.getDatabase(database).listCollectionNames().forEach(name -> names.add(database + "." + name));
        }
        collection(client, "config.collections").find().forEach(entry -> names.add(entry.getString("_id")));
        collection(client, "config.tags").find().forEach(entry -> names.add(entry.getString("ns")));
        return names.stream().filter(name -> name.contains("_shardkit")).toList();
    }
}
