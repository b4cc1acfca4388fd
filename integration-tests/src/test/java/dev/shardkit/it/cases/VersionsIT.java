package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.it.Dump;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.TestCluster;
import dev.shardkit.sandbox.SandboxSpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Backups move between server versions, whose collation libraries and bucket formats differ. */
class VersionsIT {
    @RegisterExtension
    final Scratch scratch = new Scratch();

    @Test
    void aBackupGoesToTheOtherVersionAndBack() {
        SandboxSpec spec = SandboxSpec.replicaSet().withVersion(System.getProperty("mongodb.second.version"));
        try (TestCluster other = Clusters.startPrivate(spec)) {
            Db here = scratch.database(Clusters.replicaSet());
            Db there = new Db(other, here.name());
            DataCases.create(here);
            CatalogCases.create(here);
            Dump original = here.dump();

            Repo out = scratch.backup(here);
            out.restore(there).succeeded();
            out.verify(there).succeeded();
            assertSameMeasurements(here, there);
            scratch.backup(there).assertRestores(here, original, "--drop");

            // These buckets are in the other version's own format.
            there.insert("weather", 300, i -> DataCases.measurement(1000 + i, 3));
            Repo back = scratch.backup(there);
            back.restore(here, "--drop").succeeded();
            back.verify(here).succeeded();
            assertSameMeasurements(there, here);
        }
    }

    private static void assertSameMeasurements(Db source, Db copy) {
        assertThat(copy.collection("weather").find())
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(
                        source.collection("weather").find());
    }
}
