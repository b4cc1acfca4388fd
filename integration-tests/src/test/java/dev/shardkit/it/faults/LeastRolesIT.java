package dev.shardkit.it.faults;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.it.faults.Setup.admin;
import static dev.shardkit.it.faults.Setup.eventually;
import static dev.shardkit.it.faults.Setup.fill;
import static dev.shardkit.it.faults.Setup.rows;
import static dev.shardkit.it.faults.Setup.shardInTwo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.client.MongoClient;
import com.mongodb.client.model.Filters;
import dev.shardkit.cluster.Connection;
import dev.shardkit.cluster.Route;
import dev.shardkit.follow.Follow;
import dev.shardkit.follow.FollowRequest;
import dev.shardkit.it.Cli;
import dev.shardkit.it.Dump;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.SandboxCluster;
import dev.shardkit.repository.Manifest;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.transfer.ReadOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.BsonDocument;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Mono;

/** Every job works under key file auth with just the roles that the docs list, and says what is wrong with fewer. */
class LeastRolesIT {
    private static final Map<String, String> SHARD_PASSWORD = Map.of("SHARDKIT_SHARD_PASSWORD", Logins.PASSWORD);
    private static final AtomicInteger EDITIONS = new AtomicInteger();

    @TempDir
    static Path repository;

    private static SandboxCluster cluster;
    private static Logins logins;
    private static Shop shop;
    private static Dump stored;

    @TempDir
    Path folder;

    @BeforeAll
    static void start() {
        cluster = Clusters.startPrivate(SandboxSpec.sharded(2).withAuth("root", "root-password"));
        logins = new Logins(cluster);
        logins.create("reader", "backup");
        logins.create("monitor", "backup", "clusterMonitor");
        logins.create("follower", "backup", "readAnyDatabase", "clusterMonitor");
        logins.create("writer", "restore", "readWriteAnyDatabase", "clusterManager");
        logins.createOnShards("shardReader", "backup");
        logins.createOnShards("shardWriter", "restore");
        shop = Shop.open(cluster.client());
        stored = shop.dump();
        Cli.run("backup", "--uri", cluster.uri(), "--repo", repository).succeeded();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    @Tag(Clusters.MAIN_PATH)
    void theDirectRouteNeedsOnlyBackup() {
        backUpAndVerify("reader", "direct", "--shard-user", "shardReader");
    }

    @Test
    void followingNeedsToReadChangesAndToSeeTransactions() {
        String repo = folder.toString();
        Cli.run("backup", "--uri", cluster.uri(), "--repo", repo).succeeded();
        Cli.run("follow", "--uri", logins.uri("monitor"), "--repo", repo).failed("docs/security.md");
        shop.change("edition" + EDITIONS.incrementAndGet());

        Follow.run(FollowRequest.of(Connection.to(logins.uri("follower")), repo), JobListener.SILENT, Mono.empty())
                .block();

        Cli.run("verify", "--repo", repo, "--at", "latest", "--against", cluster.uri())
                .succeeded();
    }

    @Test
    void oneLoginServesWhereTheShardsKnowItToo() {
        logins.create("everywhere", "backup");
        logins.createOnShards("everywhere", "backup");

        backUpAndVerify("everywhere", "direct");
    }

    @Test
    @Tag(Clusters.SIDE_PATH)
    void shardsThatRefuseTheLoginAreReadThroughMongosWithANotice() {
        backUpAndVerify("monitor", "mongos").said("Reading through mongos", "refuses the login", "--shard-user");
    }

    @ParameterizedTest
    @EnumSource(names = {"MONGOS", "DIRECT"})
    @Tag(Clusters.SIDE_PATH)
    void aRestoreReplacesEveryKindOfCollection(Route route) {
        shop.change("edition" + EDITIONS.incrementAndGet());

        Cli.runWith(
                        SHARD_PASSWORD,
                        "restore",
                        "--uri",
                        logins.uri("writer"),
                        "--repo",
                        repository,
                        "--drop",
                        "--route",
                        route,
                        "--shard-user",
                        "shardWriter")
                .succeeded();

        shop.dump().assertSameAs(stored);
        assertThat(Setup.debris(cluster.client())).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"MONGOS", "DIRECT"})
    @Tag(Clusters.SIDE_PATH)
    void anIncrementalNeedsToFollowChangesAndIsOtherwiseAFullBackup(Route route) {
        List<Object> backup = List.of(
                "backup",
                "--incremental",
                "--repo",
                folder,
                "--route",
                route,
                "--shard-user",
                "shardReader",
                "--json",
                "--uri");
        Cli.runWith(SHARD_PASSWORD, backup, logins.uri("monitor")).succeeded();
        shop.change("edition" + EDITIONS.incrementAndGet());

        Cli.Result layered =
                Cli.runWith(SHARD_PASSWORD, backup, logins.uri("follower")).succeeded();
        assertThat(layered.json().getDocument("backup").getString("kind").getValue())
                .as(layered.err())
                .isEqualTo("incremental");
        Cli.run("verify", "--against", cluster.uri(), "--repo", folder, "--users")
                .succeeded();

        Cli.runWith(SHARD_PASSWORD, backup, logins.uri("monitor"))
                .succeeded()
                .said("Taking a full backup, because", "readAnyDatabase");
    }

    @Test
    @Tag(Clusters.SIDE_PATH)
    void outlastingTheSnapshotWindowNeedsToFollowChangesAndOtherwiseFailsClearly() throws Exception {
        MongoClient client = cluster.client();
        shardInTwo(client, "slow.rows", 300);
        fill(client, "slow.rows", 600, "old");
        Folder refused = new Folder(folder.resolve("refused"));
        Folder allowed = new Folder(folder.resolve("allowed"));
        List<Gate> gates = List.of(new Gate(refused), new Gate(allowed));
        ReadOptions inTurn =
                ReadOptions.DEFAULT.withRoute(Route.MONGOS).withMaxRate(400_000).withParallel(1);
        try (Job<Manifest> tooFew = Job.backup(logins.uri("monitor"), gates.get(0), "slow", inTurn);
                Job<Manifest> enough = Job.backup(logins.uri("follower"), gates.get(1), "slow", inTurn)) {
            gates.get(0).awaitReachedBy(tooFew);
            gates.get(1).awaitReachedBy(enough);
            Callable<Boolean> expired = Setup.snapshotExpired(client, "slow.rows");
            Setup.collection(client, "slow.rows").deleteOne(Filters.eq(0));
            Setup.moveAway(client, "slow.rows", doc("_id", 400), doc("_id", 500));
            setSnapshotWindow(1);
            eventually().until(() -> admin(client, "{appendOplogNote: 1, data: {}}") != null && expired.call());
            setSnapshotWindow(300);
            gates.forEach(Gate::open);

            assertThatThrownBy(tooFew::result)
                    .isInstanceOf(ShardkitException.class)
                    .hasMessageContainingAll("outlasted", "readAnyDatabase");
            assertThat(enough.result().layered()).isTrue();
            assertThat(allowed.documents(enough.result().id(), "slow.rows")).isEqualTo(rows(client, "slow.rows"));
        } finally {
            setSnapshotWindow(300);
            client.getDatabase("slow").drop();
        }
        assertThat(refused.backups()).isEmpty();
        assertThat(refused.strays()).isEmpty();
    }

    @Test
    void aReplicaSetNeedsNoClusterRoles() {
        try (SandboxCluster set = Clusters.startPrivate(SandboxSpec.replicaSet().withAuth("root", "root-password"))) {
            String writer = new Logins(set).create("writer", "restore", "readWriteAnyDatabase");
            String reader = new Logins(set).create("reader", "backup");

            Cli.run("restore", "--uri", writer, "--repo", repository).succeeded();
            Cli.run("restore", "--uri", writer, "--repo", repository, "--drop").succeeded();
            Cli.run("backup", "--uri", reader, "--repo", folder).succeeded();
            Cli.run("verify", "--against", reader, "--repo", folder).succeeded();

            new Shop(set.client()).dump().assertSameAs(stored.unsharded());
        }
    }

    @Test
    void tooFewRolesAreNamedAndChangeNothing() {
        Dump before = shop.dump();
        List<Object> backup = List.of("backup", "--repo", folder, "--uri");

        Cli.run(backup, logins.uri("reader"), "--route", "mongos").failed("clusterMonitor");
        Cli.run(backup, logins.uri("monitor"), "--route", "direct").failed("refuses the login", "--shard-user");
        Cli.run(backup, logins.create("nobody")).failed("Not authorized");
        Cli.run(backup, cluster.uri().replaceFirst("//.*@", "//")).failed("Not authorized");
        Cli.run(
                        "restore",
                        "--repo",
                        repository,
                        "--drop",
                        "--uri",
                        logins.create("unsharded", "restore", "readWriteAnyDatabase"))
                .failed("Not authorized");

        assertThat(new Folder(folder).backups()).isEmpty();
        shop.dump().assertSameAs(before);
        assertThat(Setup.debris(cluster.client())).isEmpty();
    }

    private static void setSnapshotWindow(int seconds) {
        for (String name : cluster.shardNames()) {
            try (MongoClient shard = cluster.connect(cluster.shardUri(name))) {
                admin(shard, "{setParameter: 1, minSnapshotHistoryWindowInSeconds: %s}", seconds);
            }
        }
    }

    private Cli.Result backUpAndVerify(String user, String route, String... options) {
        List<Object> common = List.of("--repo", folder, "--range-size", "50kB", List.of(options));
        Cli.Result backup = Cli.runWith(SHARD_PASSWORD, "backup", "--uri", logins.uri(user), "--json", common)
                .succeeded();
        Cli.runWith(SHARD_PASSWORD, "verify", "--against", logins.uri(user), "--users", common)
                .succeeded();

        BsonDocument made = backup.json().getDocument("backup");
        assertThat(made.getString("route").getValue()).as(backup.err()).isEqualTo(route);
        assertThat(new Folder(folder).documents(made.getString("id").getValue(), "shop.zoned"))
                .isEqualTo(rows(cluster.client(), "shop.zoned"));
        Cli.run("verify", "--against", cluster.uri(), "--repo", folder).succeeded();
        return backup;
    }
}
