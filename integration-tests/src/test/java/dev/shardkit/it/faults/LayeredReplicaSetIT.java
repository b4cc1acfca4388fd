package dev.shardkit.it.faults;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.it.faults.Setup.admin;
import static dev.shardkit.it.faults.Setup.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoQueryException;
import com.mongodb.client.MongoClient;
import dev.shardkit.backup.BackupRequest;
import dev.shardkit.cluster.Route;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.repository.Manifest;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.transfer.ReadOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LayeredReplicaSetIT extends LayeredBackupCases {
    @Override
    SandboxSpec spec() {
        // The oplog is trimmed only up to a checkpoint.
        return SandboxSpec.replicaSet().withParameter("syncdelay", 1);
    }

    @Test
    @Tag(Clusters.LONG)
    void aBackupThatOutlastsTheSnapshotWindowIsExact(@TempDir Path folder) {
        outlastTheWindow(folder, Route.AUTO);
    }

    @Test
    @Tag(Clusters.LONG)
    void eachOfTenIncrementalsIsExact(@TempDir Path folder) {
        chainTenIncrementals(folder, Route.AUTO);
    }

    @Test
    @Tag(Clusters.LONG)
    void aKilledBackupKeepsItsRangesAndIsExact(@TempDir Path folder) {
        killAndResume(folder, Route.AUTO);
    }

    @Test
    @Tag(Clusters.SIDE_PATH)
    void anOplogShorterThanTheBackupWillDoButNotForAnIncremental(@TempDir Path folder) {
        Folder earlier = new Folder(folder.resolve("earlier"));
        Folder repository = new Folder(folder.resolve("long"));
        BackupRequest incremental =
                workload.request(earlier, ReadOptions.DEFAULT).withIncremental(true);
        Job.backup(incremental).result();
        Gate gate = new Gate(repository);

        Manifest backup = workload.during(() -> {
            try (Job<Manifest> job = Job.backup(workload.request(gate, Workload.SLOWLY))) {
                gate.awaitReachedBy(job);
                job.awaitWhileRunning(this::changesAreFollowed);
                overwriteOplog();
                gate.open();
                return job.result();
            }
        });

        assertThat(backup.layered()).isTrue();
        workload.assertRestores(repository, backup);
        Manifest full = Job.backup(incremental).result();
        assertThat(full.chain().parent()).isNull();
        assertThat(full.notices()).anyMatch(notice -> notice.startsWith("Taking a full backup, because the oplog"));
        workload.assertHolds(earlier, full);
    }

    private boolean changesAreFollowed() {
        return !admin(
                        cluster.client(),
                        "{aggregate: 1, cursor: {}, pipeline: [{$currentOp: {idleCursors: true}}, {$match: {'cursor.originatingCommand.comment': 'shardkit'}}]}")
                .getEmbedded(List.of("cursor", "firstBatch"), List.class)
                .isEmpty();
    }

    private void overwriteOplog() {
        MongoClient client = cluster.client();
        BsonTimestamp now = Setup.clusterTime(client);
        BsonDocument note = doc("appendOplogNote", 1, "data", doc("filler", new BsonBinary(new byte[12 << 20])));
        eventually()
                .ignoreException(MongoQueryException.class)
                .pollInterval(Duration.ofMillis(100))
                .until(() -> {
                    client.getDatabase("admin").runCommand(note);

                    return Setup.collection(client, "local.oplog.rs")
                                    .find()
                                    .projection(doc("ts", 1))
                                    .first()
                                    .get("ts", BsonTimestamp.class)
                                    .compareTo(now)
                            > 0;
                });
    }
}
