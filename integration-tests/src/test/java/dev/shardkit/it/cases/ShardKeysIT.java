package dev.shardkit.it.cases;

import dev.shardkit.it.Dump;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.TestCluster;
import dev.shardkit.sandbox.SandboxSpec;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Sharded collections come back under their keys and zones, spread evenly over however many shards there are. */
class ShardKeysIT {
    @RegisterExtension
    static final Scratch SHARED = new Scratch();

    private static Db source;
    private static Dump original;
    private static Repo direct;

    @RegisterExtension
    final Scratch scratch = new Scratch();

    @BeforeAll
    static void fill() {
        source = SHARED.database(Clusters.threeShards());
        ShardingCases.create(source);
        original = source.dump();
        direct = SHARED.backup(source, "--route", "direct");
    }

    @Test
    @Tag(Clusters.SIDE_PATH)
    void threeShardsToTwo() {
        assertSpreads(direct, scratch.namesake(source, Clusters.twoShards()));
    }

    @Test
    @Tag(Clusters.LONG)
    void threeShardsToFiveDirectlyAndThenToTwoOverAnEarlierCopy() {
        Db two = scratch.namesake(source, Clusters.twoShards());
        assertSpreads(scratch.backup(source, "--route", "mongos"), two);
        // The server's own default, which placing chunks must not have to wait out.
        SandboxSpec spec = SandboxSpec.sharded(5).withParameter("orphanCleanupDelaySecs", 900);
        try (TestCluster cluster = Clusters.startPrivate(spec)) {
            Db five = new Db(cluster, source.name());
            assertSpreads(direct, five, "--route", "direct");
            assertSpreads(scratch.backup(five), two, "--drop");
        }
    }

    @Test
    void twoShardsToThree() {
        Db two = scratch.database(Clusters.twoShards());
        ShardingCases.create(two);
        Db three = scratch.namesake(two, Clusters.threeShards());

        scratch.backup(two).assertRestores(three, two.dump());

        ShardingCases.assertWellPlaced(three);
    }

    @Test
    void aTargetWithoutShardsGetsTheDocumentsAndIsToldWhatItLoses() {
        for (TestCluster target : List.of(Clusters.replicaSet(), Clusters.standalone())) {
            direct.assertRestores(scratch.namesake(source, target), original).said("lose their shard keys and zones");
        }
    }

    private static void assertSpreads(Repo repo, Db target, Object... options) {
        repo.assertRestores(target.withZones(), original, options);
        ShardingCases.assertWellPlaced(target);
    }
}
