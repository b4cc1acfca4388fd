package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.admin;
import static dev.shardkit.it.faults.Setup.primary;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import dev.shardkit.cluster.Route;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.SandboxCluster;
import dev.shardkit.repository.Manifest;
import dev.shardkit.sandbox.SandboxServer;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.transfer.ReadOptions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Backups hold one moment, whatever transactions and migrations do meanwhile. */
class ConsistencyIT {

    private static final Map<SandboxServer, MongoClient> MEMBERS = new HashMap<>();
    private static SandboxCluster cluster;
    private static Bank bank;

    private Folder repository;

    @BeforeAll
    static void start() {
        cluster = Clusters.startPrivate(SandboxSpec.sharded(2).withMembers(3));
        cluster.shardNames()
                .forEach(shard -> Setup.members(cluster, shard)
                        .forEach(member -> MEMBERS.put(member, cluster.connect(member.uri()))));
        bank = Bank.open(cluster.client());
    }

    @AfterAll
    static void stop() {
        MEMBERS.values().forEach(MongoClient::close);
        cluster.close();
    }

    @BeforeEach
    void newRepository(@TempDir Path folder) {
        repository = new Folder(folder);
    }

    @Test
    @Tag(Clusters.LONG)
    void aHundredBackupsUnderTransfersAndMigrationsAreAllWhole() {
        backUpUnderLoad(100);
    }

    @Test
    @Tag(Clusters.SIDE_PATH)
    void aBackupOnEachWayUnderTransfersAndMigrationsIsWhole() {
        backUpUnderLoad(8);
    }

    @ParameterizedTest
    @EnumSource(Way.class)
    void aTransferThatOnlyOneShardHasCommittedIsWaitedFor(Way way) {
        try (FailPoint commit = FailPoint.always(cluster, cluster.shardUri("shard1"), "hangBeforeCommitingTxn")) {
            CompletableFuture<Void> transfer = bank.halfCommit(commit);
            try (Job<Manifest> backup = backup(way.with(Bank.SMALL_BATCHES))) {
                backup.awaitPhase("Backing up");
                backup.giveTimeToGoWrong();
                commit.close();
                Bank.assertWhole(repository, backup.result().id(), way.toString());
            }
            transfer.join();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"DIRECT_FROM_SECONDARIES", "MONGOS_FROM_SECONDARIES"})
    void secondariesThatHaveNotHeardOfACommitAreWaitedFor(Way way) {
        List<SandboxServer> secondaries = new ArrayList<>(Setup.members(cluster, "shard1"));
        SandboxServer leader = primary(cluster, "shard1");
        secondaries.remove(leader);
        try (FailPoint commit = FailPoint.always(cluster, leader.uri(), "hangBeforeCommitingTxn")) {
            CompletableFuture<Void> transfer = bank.halfCommit(commit);
            try (Job<Manifest> backup = backup(way.with(Bank.SMALL_BATCHES))) {
                backup.awaitPhase("Backing up");
                // Both are then past the snapshot's time, and so willing to serve it.
                admin(MEMBERS.get(leader), "{appendOplogNote: 1, data: {test: 1}, writeConcern: {w: 3}}");
                try (FailPoint one =
                                FailPoint.always(cluster, secondaries.get(0).uri(), "stopReplProducer");
                        FailPoint other =
                                FailPoint.always(cluster, secondaries.get(1).uri(), "stopReplProducer")) {
                    commit.close();
                    backup.giveTimeToGoWrong();
                }
                Bank.assertWhole(repository, backup.result().id(), way.toString());
            }
            transfer.join();
        }
    }

    private void backUpUnderLoad(int backups) {
        long commitsBefore = twoPhaseCommits();
        assertThat(admin(cluster.client(), "{balancerStatus: 1}").getString("mode"))
                .isEqualTo("full");
        try (Repeating transfers = new Repeating(bank::transferAtRandom);
                Repeating moreTransfers = new Repeating(bank::transferAtRandom);
                Repeating migrations = new Repeating(bank::migrateAtRandom)) {
            migrations.awaitNext();
            for (int round = 0; round < backups / 4; round++) {
                transfers.awaitNext();
                backUpSideBySide(List.of(Way.DIRECT, Way.MONGOS_FROM_SECONDARIES), round);
                backUpSideBySide(List.of(Way.MONGOS, Way.DIRECT_FROM_SECONDARIES), round);
            }
            assertThat(moreTransfers.succeeded()).isGreaterThan(backups / 4);
            assertThat(migrations.succeeded()).isGreaterThan(backups / 10);
            assertThat(twoPhaseCommits() - commitsBefore).isGreaterThan(backups / 2);
        }
    }

    /** The ways read different members, so that each one's {@code getMore}s can be told apart. */
    private void backUpSideBySide(List<Way> ways, int round) {
        Map<Way, Map<String, Long>> before = new HashMap<>();
        Map<Way, Job<Manifest>> jobs = new HashMap<>();
        ways.forEach(way -> before.put(way, getMores(way)));
        for (Way way : ways) {
            // Ranges through mongos come from $sample, which gets slow as migrations pile up deleted records.
            boolean inRanges = round % 2 == 1 && (way.route() == Route.DIRECT || round < 4);
            jobs.put(way, backup(way.with(Bank.SMALL_BATCHES).withRangeBytes(inRanges ? Bank.HALF_BYTES : 0)));
        }
        try {
            jobs.forEach((way, job) -> {
                String description = way + " in round " + round;
                Bank.assertWhole(repository, job.result().id(), description);
                assertThat(job.result().route()).isEqualTo(way.route());
                getMores(way)
                        .forEach((shard, count) -> assertThat(count)
                                .as("getMores on %s, %s", shard, description)
                                .isGreaterThan(before.get(way).get(shard)));
            });
        } finally {
            jobs.values().forEach(Job::close);
        }
    }

    private Job<Manifest> backup(ReadOptions reading) {
        return Job.backup(cluster.uri(), repository, Bank.NAME, reading);
    }

    /** By shard, on the members that this way reads. */
    private static Map<String, Long> getMores(Way way) {
        Map<String, Long> counts = new HashMap<>();
        MEMBERS.forEach((member, client) -> {
            if (admin(client, "{hello: 1}").getBoolean("secondary") == way.fromSecondaries()) {
                Number count = admin(client, "{top: 1}")
                        .getEmbedded(List.of("totals", Bank.ACCOUNTS, "getmore", "count"), Number.class);
                counts.merge(member.setName(), count == null ? 0 : count.longValue(), Long::sum);
            }
        });
        assertThat(counts).containsOnlyKeys(cluster.shardNames());
        return counts;
    }

    private static long twoPhaseCommits() {
        return admin(cluster.client(), "{serverStatus: 1}")
                .getEmbedded(List.of("transactions", "commitTypes", "twoPhaseCommit", "successful"), Number.class)
                .longValue();
    }
}
