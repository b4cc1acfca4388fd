package dev.shardkit.it.faults;

import com.mongodb.ReadPreference;
import dev.shardkit.cluster.Route;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.sandbox.SandboxSpec;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag(Clusters.LONG)
class LayeredSecondariesIT extends LayeredBackupCases {
    @Override
    SandboxSpec spec() {
        return twoShards().withMembers(3);
    }

    @Override
    ReadPreference preference() {
        return ReadPreference.secondary();
    }

    @Test
    void backupsThatOutlastTheSnapshotWindowAreExactOnBothRoutes(@TempDir Path folder) {
        outlastTheWindow(folder, Route.DIRECT, Route.MONGOS);
    }

    @Test
    void eachOfTenIncrementalsIsExact(@TempDir Path folder) {
        chainTenIncrementals(folder, Route.DIRECT, Route.MONGOS);
    }
}
