package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.it.Dump;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.TestCluster;
import dev.shardkit.sandbox.SandboxSpec;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A backup with no selection, which needs a cluster that no other test writes to. */
class WholeClusterIT {
    @RegisterExtension
    final Scratch scratch = new Scratch();

    @Test
    void theTargetInheritsNothingThatPointsAtTheSource() {
        Db target = scratch.database(Clusters.twoShards());
        Db config = new Db(target.cluster(), "config");
        Set<String> own = Set.of("shards", "version");
        try (TestCluster cluster = Clusters.startPrivate(SandboxSpec.sharded(1))) {
            Repo repo = scratch.repository();
            repo.run("backup", "--uri", cluster.uri()).failed("There is no collection");
            Db source = new Db(cluster, target.name());
            source.shard("orders", "{_id: 'hashed'}");
            source.insert("orders", 100, i -> "{_id: " + i + "}");
            Dump before = Dump.of(target.cluster().client(), config.name(), own::contains);

            repo.run("backup", "--uri", cluster.uri()).succeeded();
            repo.restore(target, "--drop").succeeded();

            assertThat(repo.segments()).containsOnlyKeys("orders");
            Dump.of(target.cluster().client(), config.name(), own::contains).assertSameAs(before);
            target.dump().assertSameAs(source.dump());
            repo.verify(source).succeeded();
            repo.run("backup", "--uri", cluster.uri(), "--include", "config").failed("matches nothing");
        }
    }
}
