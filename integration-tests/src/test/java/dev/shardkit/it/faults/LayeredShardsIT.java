package dev.shardkit.it.faults;

import dev.shardkit.cluster.Route;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.sandbox.SandboxSpec;
import java.nio.file.Path;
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

    @Test
    @Tag(Clusters.LONG)
    void aKilledBackupThroughMongosKeepsItsRangesAndIsExact(@TempDir Path folder) {
        killAndResume(folder, Route.MONGOS);
    }
}
