package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.admin;
import static dev.shardkit.it.faults.Setup.eventually;
import static dev.shardkit.it.faults.Setup.fill;
import static dev.shardkit.it.faults.Setup.primary;
import static dev.shardkit.it.faults.Setup.rows;
import static dev.shardkit.it.faults.Setup.shardInTwo;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import dev.shardkit.cluster.Connection;
import dev.shardkit.cluster.Route;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.SandboxCluster;
import dev.shardkit.repository.Manifest;
import dev.shardkit.restore.RestoreRequest;
import dev.shardkit.restore.RestoreResult;
import dev.shardkit.sandbox.SandboxServer;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.transfer.ReadOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Jobs go on when a primary or a router goes away under them. */
class FailoverIT {
    private static final String ROWS = "failover.rows";
    private static final int COUNT = 12_000;
    private static final ReadOptions SLOWLY =
            ReadOptions.DEFAULT.withMaxRate(4_000_000).withRangeBytes(2_000_000);

    @TempDir
    static Path whole;

    private static SandboxCluster cluster;
    private static List<RawBsonDocument> expected;

    enum Fault {
        STEP_DOWN,
        KILL_PRIMARY
    }

    @BeforeAll
    static void start() {
        cluster = Clusters.startPrivate(SandboxSpec.sharded(2).withMembers(3).withRouters(2));
        shardInTwo(cluster.client(), ROWS, COUNT / 2);
        fill(cluster.client(), ROWS, COUNT, "old");
        expected = rows(cluster.client(), ROWS);
        Job.backup(cluster.uri(), whole, "failover", ReadOptions.DEFAULT).result();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @AfterEach
    void bringServersBack() {
        cluster.sandbox().servers().stream()
                .filter(server -> !server.isAlive())
                .forEach(server -> server.restart().block());
        for (String shard : cluster.shardNames()) {
            try (MongoClient client = cluster.connect(cluster.shardUri(shard))) {
                eventually()
                        .ignoreExceptions()
                        .until(() -> !admin(
                                        client,
                                        "{appendOplogNote: 1, data: {test: 1}, writeConcern: {w: 3, wtimeout: 5000}}")
                                .containsKey("writeConcernError"));
            }
        }
    }

    @ParameterizedTest
    @EnumSource(Fault.class)
    void backupsOnBothRoutesOutliveAPrimary(Fault fault, @TempDir Path folder) {
        SandboxServer victim = primary(cluster, "shard1");
        try (Job<Manifest> direct = Job.backup(cluster.uri(), folder, "failover", SLOWLY.withRoute(Route.DIRECT));
                Job<Manifest> routed = Job.backup(cluster.uri(), folder, "failover", SLOWLY.withRoute(Route.MONGOS))) {
            direct.awaitBytes(1);
            routed.awaitBytes(1);
            strike(fault, victim);

            assertWhole(folder, direct.result());
            assertWhole(folder, routed.result());
        }
        assertThat(new Folder(folder).strays()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"STEP_DOWN, DIRECT", "STEP_DOWN, MONGOS", "KILL_PRIMARY, DIRECT", "KILL_PRIMARY, MONGOS"})
    void aRestoreOutlivesAPrimary(Fault fault, Route route) {
        SandboxServer victim = primary(cluster, "shard1");
        try (Job<RestoreResult> restore = Job.restore(RestoreRequest.of(whole.toString(), Connection.to(cluster.uri()))
                .withDrop(true)
                .withRoute(route))) {
            restore.awaitBytes(1);
            strike(fault, victim);
            restore.result();
        }
        assertRestored();
    }

    @Test
    void aBackupMovesToTheOtherRouter(@TempDir Path folder) {
        try (Job<Manifest> backup = Job.backup(cluster.uri(), folder, "failover", SLOWLY.withRoute(Route.MONGOS))) {
            backup.awaitBytes(1);
            eventually()
                    .until(FailoverIT::routerInUse, Optional::isPresent)
                    .orElseThrow()
                    .kill()
                    .block();

            assertWhole(folder, backup.result());
        }
    }

    @Test
    void aRestoreMovesToTheOtherRouter() {
        try (Job<RestoreResult> restore = Job.replace(cluster.uri(), whole)) {
            restore.awaitBytes(1);
            routers().findFirst().orElseThrow().kill().block();
            restore.result();
        }
        assertRestored();
    }

    private static void strike(Fault fault, SandboxServer victim) {
        if (fault == Fault.KILL_PRIMARY) {
            victim.kill().block();
            return;
        }
        try (MongoClient client = cluster.connect(victim.uri())) {
            admin(client, "{replSetStepDown: 2, secondaryCatchUpPeriodSecs: 0, force: true}");
        }
    }

    private static Stream<SandboxServer> routers() {
        return cluster.sandbox().servers().stream().filter(server -> server.role() == SandboxServer.Role.ROUTER);
    }

    private static Optional<SandboxServer> routerInUse() {
        return routers()
                .filter(router -> {
                    try (MongoClient client = cluster.connect(router.uri())) {
                        return client.getDatabase("admin")
                                        .aggregate(List.of(
                                                Document.parse("{$currentOp: {localOps: true, idleCursors: true}}"),
                                                new Document("$match", new Document("ns", ROWS))))
                                        .first()
                                != null;
                    }
                })
                .findFirst();
    }

    private static void assertWhole(Path folder, Manifest backup) {
        assertThat(new Folder(folder).documents(backup.id(), ROWS).equals(expected))
                .as("the backup on route %s has every document once", backup.route())
                .isTrue();
    }

    private static void assertRestored() {
        assertThat(rows(cluster.client(), ROWS).equals(expected))
                .as("the copy has every document once")
                .isTrue();
        assertThat(Setup.debris(cluster.client())).isEmpty();
    }
}
