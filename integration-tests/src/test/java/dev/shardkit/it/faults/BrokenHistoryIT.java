package dev.shardkit.it.faults;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.it.faults.Setup.admin;
import static dev.shardkit.it.faults.Setup.eventually;
import static dev.shardkit.it.faults.Setup.fill;
import static dev.shardkit.it.faults.Setup.rows;
import static dev.shardkit.it.faults.Setup.shardInTwo;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.WriteConcern;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import dev.shardkit.bson.Documents;
import dev.shardkit.it.Cli;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.SandboxCluster;
import dev.shardkit.repository.Manifest;
import dev.shardkit.sandbox.SandboxServer;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.transfer.ReadOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.io.file.PathUtils;
import org.bson.BsonMaxKey;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Things that happen to servers between the start of a backup, or its parent, and its end. */
class BrokenHistoryIT {
    private static final String ROWS = "history.rows";

    @TempDir
    Path folder;

    @Test
    @Tag(Clusters.SIDE_PATH)
    void disksThatWerePutBackMakeTheNextBackupAFullOne(@TempDir Path copy) throws IOException {
        try (SandboxCluster cluster = Clusters.startPrivate(SandboxSpec.replicaSet())) {
            SandboxServer server = cluster.sandbox().servers().get(0);
            Path data = cluster.sandbox().folder().resolve(server.setName() + "-0");
            fill(cluster.client(), ROWS, 10, "old");
            server.kill().block();
            PathUtils.copyDirectory(data, copy);
            server.restart().block();
            eventually()
                    .ignoreExceptions()
                    .until(() -> Setup.collection(cluster.client(), ROWS).deleteOne(Filters.eq(0)) != null);
            incremental(cluster);

            server.kill().block();
            PathUtils.cleanDirectory(data);
            PathUtils.copyDirectory(copy, data);
            server.restart().block();
            eventually()
                    .ignoreExceptions()
                    .until(() -> rows(cluster.client(), ROWS).size() == 10);

            incremental(cluster).said("Taking a full backup, because", "disks");
        }
    }

    @Test
    @Tag(Clusters.LONG)
    void aShardThatHasGoneWithItsOplogMakesTheNextBackupAFullOne() {
        try (SandboxCluster cluster = Clusters.startPrivate(SandboxSpec.sharded(2))) {
            MongoClient client = cluster.client();
            shardInTwo(client, ROWS, 5);
            fill(client, ROWS, 10, "old");
            incremental(cluster);

            Setup.collection(client, ROWS).deleteOne(Filters.eq(7));
            Setup.moveAway(client, ROWS, doc("_id", 5), doc("_id", new BsonMaxKey()));
            eventually()
                    .pollInterval(Duration.ofMillis(500))
                    .until(() -> admin(client, "{removeShard: 'shard1'}")
                            .getString("state")
                            .equals("completed"));

            incremental(cluster).said("Taking a full backup, because", "a shard has been removed");
        }
    }

    @Test
    @Tag(Clusters.LONG)
    void aPrimaryThatDiesAfterTheSnapshotHasExpiredIsSatOut() {
        try (SandboxCluster cluster = Clusters.startPrivate(
                SandboxSpec.replicaSet().withMembers(3).withParameter("minSnapshotHistoryWindowInSeconds", 2))) {
            MongoClient client = cluster.client();
            fill(client, ROWS, 2000, "old");
            Folder repository = new Folder(folder);
            String primary = admin(client, "{hello: 1}").getString("primary");
            SandboxServer leader = cluster.sandbox().servers().stream()
                    .filter(server -> server.address().equals(primary))
                    .findFirst()
                    .orElseThrow();
            MongoCollection<Document> rows = Setup.collection(client, ROWS).withWriteConcern(WriteConcern.MAJORITY);
            AtomicInteger next = new AtomicInteger();

            try (Job<Manifest> backup = Job.backup(
                    cluster.uri(),
                    repository,
                    "history",
                    ReadOptions.DEFAULT.withMaxRate(200_000).withRangeBytes(100_000))) {
                backup.awaitBytes(1);
                Callable<Boolean> expired = Setup.snapshotExpired(client, ROWS);
                eventually().until(() -> rows.deleteOne(Filters.eq(next.addAndGet(7))) != null && expired.call());
                backup.awaitBytes(1_000_000);
                leader.kill().block();

                assertThat(backup.result().layered()).isTrue();
                assertThat(repository.documents(backup.result().id(), ROWS).equals(rows(client, ROWS)))
                        .isTrue();
            }
        }
    }

    /** Whatever its kind, it must equal the source. */
    private Cli.Result incremental(SandboxCluster cluster) {
        Cli.Result result = Cli.run("backup", "--incremental", "--uri", cluster.uri(), "--repo", folder, "--json")
                .succeeded();
        String id = Documents.text(result.json().getDocument("backup"), "id");
        assertThat(new Folder(folder).documents(id, ROWS).equals(rows(cluster.client(), ROWS)))
                .as(result.err())
                .isTrue();
        return result;
    }
}
