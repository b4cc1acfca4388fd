package dev.shardkit.it.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.backup.BackupRequest;
import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Connection;
import dev.shardkit.cluster.Route;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.TestCluster;
import dev.shardkit.repository.Manifest;
import dev.shardkit.sandbox.SandboxSpec;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LayeredShardsIT extends LayeredBackupCases {
    @Override
    SandboxSpec spec() {
        return twoShards();
    }

    @Test
    @Tag(Clusters.SIDE_PATH)
    void backupsThatOutlastTheSnapshotWindowAreExactOnBothRoutes(@TempDir Path folder) {
        outlastTheWindow(folder, Route.DIRECT, Route.MONGOS);
    }

    @Test
    @Tag(Clusters.SIDE_PATH)
    void eachOfTenIncrementalsIsExact(@TempDir Path folder) {
        chainTenIncrementals(folder, Route.DIRECT, Route.MONGOS);
    }

    @Test
    @Tag(Clusters.SIDE_PATH)
    void aKilledDirectBackupKeepsItsRangesAndIsExact(@TempDir Path folder) {
        killAndResume(folder, Route.DIRECT);
    }

    /** The snapshot sees all of it, but one shard's event is stamped only when that shard commits. */
    @Test
    @Tag(Clusters.SIDE_PATH)
    void anIncrementalWaitsForTheEventsOfATransferThatOnlyOneShardHasCommitted(@TempDir Path folder) {
        TestCluster patient = Clusters.twoShards();
        Folder repository = new Folder(folder);
        BackupRequest request = BackupRequest.of(Connection.to(patient.uri()), folder.toString())
                .withSelection(Selection.including(Bank.NAME))
                .withIncremental(true);
        try (FailPoint commit = FailPoint.always(patient, patient.shardUri("shard1"), "hangBeforeCommitingTxn")) {
            Bank bank = Bank.open(patient.client());
            Job.backup(request).result();
            CompletableFuture<Void> transfer = bank.halfCommit(commit);
            try (Job<Manifest> backup = Job.backup(request)) {
                backup.giveTimeToGoWrong();
                commit.close();

                assertThat(backup.result().layered()).isTrue();
                Bank.assertWhole(repository, backup.result().id(), "in an incremental");
            }
            transfer.join();
        } finally {
            patient.client().getDatabase(Bank.NAME).drop();
        }
    }

    @Test
    @Tag(Clusters.LONG)
    void aKilledBackupThroughMongosKeepsItsRangesAndIsExact(@TempDir Path folder) {
        killAndResume(folder, Route.MONGOS);
    }
}
