package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.admin;
import static dev.shardkit.it.faults.Setup.fill;
import static dev.shardkit.it.faults.Setup.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.MongoSecurityException;
import com.mongodb.client.MongoClient;
import com.mongodb.client.model.Filters;
import dev.shardkit.it.Cli;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.SandboxCluster;
import dev.shardkit.sandbox.SandboxSpec;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Users and roles come back on request, and their secrets never show. */
class AccountsIT {
    @TempDir
    static Path repository;

    private static SandboxCluster cluster;
    private static String restorer;
    private static List<Document> stored;

    @BeforeAll
    static void start() {
        cluster = Clusters.startPrivate(SandboxSpec.sharded(1).withAuth("root", Logins.PASSWORD));
        restorer = new Logins(cluster)
                .create("restorer", "restore", "readWriteAnyDatabase", "clusterManager", "userAdminAnyDatabase");
        fill(cluster.client(), "app.rows", 10, "old");
        // The heir's name sorts first, so the order of the backup is not one in which they can be made.
        onApp(
                "{createRole: 'viewer', roles: [], privileges: [{resource: {db: 'app', collection: 'rows'}, actions: ['find']}]}");
        onApp(
                "{createRole: 'heir', roles: ['viewer'], privileges: [], authenticationRestrictions: [{clientSource: ['127.0.0.0/8']}]}");
        onApp("{createUser: 'ann', pwd: 'anns-password', roles: ['heir'], customData: {desk: 4}}");
        onApp(
                "{createUser: 'remote', pwd: 'anns-password', roles: ['viewer'], authenticationRestrictions: [{clientSource: ['192.0.2.0/24']}]}");
        stored = accounts();
        Cli.run("backup", "--uri", cluster.uri(), "--repo", repository).succeeded();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @BeforeEach
    void removeTheApplication() {
        onApp("{dropAllUsersFromDatabase: 1}");
        onApp("{dropAllRolesFromDatabase: 1}");
        onApp("{drop: 'rows'}");
    }

    @Test
    void withoutTheOptionNoneIsRestored() {
        restore().succeeded();

        assertThat(accounts()).isEmpty();
    }

    @Test
    @Tag(Clusters.SIDE_PATH)
    void passwordsInheritedRolesAndRestrictionsComeBack() {
        restore("--users").succeeded();

        assertThat(accounts()).isEqualTo(stored);
        assertThat(rowsSeenBy("ann", "anns-password")).isEqualTo(10);
        assertThatThrownBy(() -> rowsSeenBy("remote", "anns-password")).isInstanceOf(MongoSecurityException.class);
        Cli.run("verify", "--repo", repository, "--against", cluster.uri(), "--users")
                .succeeded();
    }

    @Test
    void thoseDefinedOtherwiseAreReplacedOnlyWithDrop() {
        onApp(
                "{createRole: 'viewer', roles: ['read'], privileges: [], authenticationRestrictions: [{serverAddress: ['127.0.0.1']}]}");
        onApp("{createUser: 'ann', pwd: 'newer-password', roles: ['viewer']}");
        List<Document> before = accounts();
        assertThat(rowsSeenBy("ann", "newer-password")).isZero();

        restore("--users").failed("role app.viewer", "user app.ann", "--drop");
        assertThat(accounts()).isEqualTo(before);
        assertThat(rows(cluster.client(), "app.rows")).isEmpty();

        restore("--users", "--drop").succeeded();
        assertThat(accounts()).isEqualTo(stored);
        assertThat(rowsSeenBy("ann", "anns-password")).isEqualTo(10);
        Cli.run("verify", "--repo", repository, "--against", cluster.uri(), "--users")
                .succeeded();
    }

    @Test
    void theLoginOfTheJobItselfIsKept() {
        admin(cluster.client(), "{updateUser: 'restorer', pwd: 'changed-password'}");
        String changed = restorer.replace(Logins.PASSWORD, "changed-password");
        try {
            Cli.run("restore", "--repo", repository, "--uri", changed, "--users", "--drop")
                    .succeeded()
                    .said("user admin.restorer", "left as it is");

            Cli.run("restore", "--repo", repository, "--uri", changed, "--drop", "--dry-run")
                    .succeeded();
        } finally {
            Cli.run("restore", "--repo", repository, "--uri", cluster.uri(), "--users", "--drop")
                    .succeeded();
        }
    }

    @Test
    void noOutputOrManifestHoldsAPasswordOrAHash() {
        String weak = new Logins(cluster).create("weak", "readWriteAnyDatabase", "backup");
        Folder folder = new Folder(repository);
        String backup = folder.backups().get(0);
        List<Cli.Result> results = List.of(
                Cli.run("verify", "--repo", repository, "--against", cluster.uri(), "--users", "--json")
                        .failed("user app.ann is missing"),
                Cli.runWith(
                        Map.of("SHARDKIT_DEBUG", "1"),
                        "restore",
                        "--repo",
                        repository,
                        "--uri",
                        weak,
                        "--users",
                        "--json"),
                restore("--users", "--drop", "--json").succeeded(),
                Cli.run("show", "--repo", repository, "--json").succeeded(),
                Cli.run("list", "--repo", repository, "--json").succeeded());
        List<String> secrets = new ArrayList<>(List.of(Logins.PASSWORD, "storedKey"));
        secrets.add(stored.get(0).getEmbedded(List.of("credentials", "SCRAM-SHA-256", "storedKey"), String.class));

        assertThat(results.get(1).err()).contains("Not authorized");
        assertThat(results + " " + folder.read("backups/" + backup) + folder.read("data/" + backup + "/contents"))
                .doesNotContain(secrets);
    }

    /** In each, HOST is the cluster's own address. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "mongodb://root:hunter2@HOST/",
                "mongodb://root:hunter2@hunter2@HOST/",
                "mongodb://root:hunter2:hunter2@HOST/",
                "mongodb://root:hunter2/hunter2@HOST/",
                "mongodb://root:hunter2?hunter2@HOST/",
                "mongodb://root:hunter2%hunter2@HOST/",
                "mongodb://root:hunter2 hunter2@HOST/",
                "mongodb://root:hunter2",
                "mongodb://HOST/hunter2@HOST",
                "mongo://root:hunter2@HOST/",
                "root:hunter2@HOST",
                "mongodb://root:hunter2@HOST/?readPreference=sometimes",
                "mongodb://root:hunter2@HOST/?authMechanism=MONGODB-X509",
                "mongodb://HOST/?tlsCertificateKeyFilePassword=hunter2%hunter2"
            })
    void aWrongOrMalformedUriIsNotRepeated(String pattern, @TempDir Path folder) {
        String uri = pattern.replace("HOST", cluster.sandbox().servers().get(0).address());

        Cli.Result result =
                Cli.runWith(Map.of("SHARDKIT_DEBUG", "1"), "backup", "--uri", uri, "--repo", folder, "--json");

        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.out() + result.err())
                .doesNotContain("hunter2")
                .containsAnyOf("not a valid connection string", "Cannot log in as root");
    }

    private static Cli.Result restore(String... options) {
        return Cli.run("restore", "--repo", repository, "--uri", restorer, List.of(options));
    }

    private static long rowsSeenBy(String user, String password) {
        String address = cluster.sandbox().servers().get(0).address();
        try (MongoClient client = cluster.connect("mongodb://" + user + ":" + password + "@" + address + "/app")) {
            return rows(client, "app.rows").size();
        }
    }

    /** The application's users and then its roles, as the server reports them. */
    private static List<Document> accounts() {
        List<Document> accounts = new ArrayList<>();
        for (String collection : List.of("admin.system.users", "admin.system.roles")) {
            Setup.collection(cluster.client(), collection)
                    .find(Filters.eq("db", "app"))
                    .sort(new Document("_id", 1))
                    .into(accounts);
        }
        // A role whose restrictions were taken off keeps an empty list of them.
        accounts.forEach(account -> account.remove("authenticationRestrictions", List.of()));
        return accounts;
    }

    private static void onApp(String command) {
        cluster.client().getDatabase("app").runCommand(Document.parse(command));
    }
}
