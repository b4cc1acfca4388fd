package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.mongodb.client.MongoClient;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.TestCluster;
import dev.shardkit.sandbox.SandboxSpec;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ExpiryIT {
    private static final List<String> STORED =
            List.of("indexed", "keyed", "clustered", "system.buckets.series", "system.buckets.partial");

    @RegisterExtension
    final Scratch scratch = new Scratch();

    @Test
    void expiryStartsOnlyOnceTheRestoreIsProvedComplete() {
        SandboxSpec spec = SandboxSpec.sharded(1)
                .withParameter("ttlMonitorSleepSecs", 1)
                .withParameter("ttlMonitorEnabled", false);
        try (TestCluster cluster = Clusters.startPrivate(spec);
                MongoClient shard = cluster.connect(cluster.shardUri("shard0"))) {
            Db db = new Db(cluster, "expired");
            fillWithExpired(db);
            Repo repo = scratch.backup(db);
            db.run("{dropDatabase: 1}");
            shard.getDatabase("admin").runCommand(BsonDocument.parse("{setParameter: 1, ttlMonitorEnabled: true}"));
            // A restore asks for the time between loading and counting. Holding that up gives expiry its chance.
            db.admin()
                    .run(
                            "{configureFailPoint: 'failCommand', mode: 'alwaysOn', data: {failCommands: ['listDatabases'], blockConnection: true, blockTimeMS: 2200}}");

            repo.restore(db)
                    .succeeded()
                    .said(
                            "Expiry (TTL) starts once",
                            db.ns("indexed"),
                            db.ns("keyed"),
                            db.ns("clustered"),
                            db.ns("series"),
                            db.ns("partial"));

            db.admin().run("{configureFailPoint: 'failCommand', mode: 'off'}");
            await().atMost(Duration.ofSeconds(30))
                    .untilAsserted(() -> assertThat(STORED)
                            .allMatch(name -> db.collection(name).countDocuments() == 0));
            assertThat(repo.verify(db, "--json").failed().json().getArray("problems"))
                    .as("only the documents differ, so each definition is whole")
                    .hasSameSizeAs(STORED)
                    .allMatch(problem -> problem.asString().getValue().endsWith("(TTL), which may be why."));
        }
    }

    private static void fillWithExpired(Db db) {
        db.index("indexed", "{key: {at: 1}, name: 'ttl', expireAfterSeconds: 60}");
        db.index("keyed", "{key: {at: 1}, name: 'ttl', expireAfterSeconds: 60}");
        db.shard("keyed", "{at: 1}");
        db.create("series", "timeseries: {timeField: 'at'}, expireAfterSeconds: 60");
        db.create("partial", "timeseries: {timeField: 'at', metaField: 'sensor'}");
        db.index(
                "partial",
                "{key: {at: 1}, name: 'ttl', expireAfterSeconds: 60, partialFilterExpression: {'sensor.id': 0}}");
        Stream.of("indexed", "keyed", "series", "partial")
                .forEach(name -> db.insert(name, 50, i -> DataCases.measurement(i, 1)));
        db.create("clustered", "clusteredIndex: {key: {_id: 1}, unique: true}, expireAfterSeconds: 60");
        db.insert("clustered", 50, i -> "{_id: {$date: " + (1_700_000_000_000L + i) + "}}");
    }
}
