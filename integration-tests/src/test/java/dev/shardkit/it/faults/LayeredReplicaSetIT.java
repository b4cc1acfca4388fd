package dev.shardkit.it.faults;

import static dev.shardkit.bson.Documents.doc;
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
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.Document;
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
                overwriteOplog(job);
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

    /** How many pages of changes the backup's stream has been sent. */
    private long pagesFollowed() {
        Document stream = cluster.client()
                .getDatabase("admin")
                .aggregate(List.of(
                        doc("$currentOp", doc("idleCursors", true)),
                        doc("$match", doc("cursor.originatingCommand.comment", "shardkit"))))
                .first();
        return stream == null
                ? 0
                : stream.getEmbedded(List.of("cursor", "nBatchesReturned"), Number.class)
                        .longValue();
    }

    /** A quarter of it at a time, each once the backup has read on, so that a slow machine does not lose its place. */
    private void overwriteOplog(Job<Manifest> backup) {
        MongoClient client = cluster.client();
        BsonTimestamp now = Setup.clusterTime(client);
        BsonDocument note = doc("appendOplogNote", 1, "data", doc("filler", new BsonBinary(new byte[8 << 20])));
        eventually().ignoreException(MongoQueryException.class).until(() -> {
            long pages = pagesFollowed();
            backup.awaitWhileRunning(() -> pagesFollowed() > pages + 1);
            IntStream.range(0, 8).forEach(any -> client.getDatabase("admin").runCommand(note));
            Document oldest = Setup.collection(client, "local.oplog.rs")
                    .find()
                    .projection(doc("ts", 1))
                    .first();
            return oldest.get("ts", BsonTimestamp.class).compareTo(now) > 0;
        });
    }
}
