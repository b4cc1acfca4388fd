package dev.shardkit.it.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.mongodb.MongoCommandException;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.SandboxCluster;
import dev.shardkit.it.cluster.TestCertificates;
import dev.shardkit.sandbox.SandboxServer;
import dev.shardkit.sandbox.SandboxServer.Role;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SandboxIT {
    private static final String PASSWORD = "p@ss: w+rd/%";

    @TempDir
    Path folder;

    @Test
    @Tag(Clusters.SIDE_PATH)
    void aClusterWithAuthAndTlsLetsItsUserInEverywhereAndNobodyElse() throws IOException {
        var pem = TestCertificates.writeTo(folder);
        var spec =
                SandboxSpec.sharded(2).withRouters(2).withAuth("root", PASSWORD).withTls(pem.caFile(), pem.serverPem());
        try (SandboxCluster cluster = Clusters.startPrivate(spec)) {
            assertThat(cluster.sandbox().servers())
                    .extracting(SandboxServer::role)
                    .containsExactly(Role.ROUTER, Role.ROUTER, Role.CONFIG, Role.SHARD, Role.SHARD);
            run(cluster.client(), "{enableSharding: 'db', primaryShard: 'shard1'}");
            items(cluster.client()).insertOne(new Document());
            try (MongoClient shard = cluster.connect(cluster.shardUri("shard1"))) {
                assertThat(items(shard).countDocuments()).isOne();
            }

            for (SandboxServer server : cluster.sandbox().servers()) {
                try (MongoClient root = cluster.connect(server.uri());
                        MongoClient stranger = cluster.connect("mongodb://" + server.address() + "/?tls=true")) {
                    Document net = run(root, "{getCmdLineOpts: 1}")
                            .get("parsed", Document.class)
                            .get("net", Document.class);
                    assertThat(net.getString("bindIp")).isEqualTo("127.0.0.1");
                    assertThat(net.get("tls", Document.class).getString("mode")).isEqualTo("requireTLS");
                    assertThatThrownBy(() -> run(stranger, "{getCmdLineOpts: 1}"))
                            .isInstanceOfSatisfying(
                                    MongoCommandException.class,
                                    e -> assertThat(e.getErrorCodeName()).isEqualTo("Unauthorized"));
                }
                assertThat(server.logFile()).content().doesNotContain(PASSWORD);
            }
            Path data = cluster.sandbox().folder();
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(data)))
                    .isEqualTo("rwx------");
        }
    }

    @Test
    @Tag(Clusters.MAIN_PATH)
    void aKilledPrimaryIsReplacedAndComesBackWithItsData() {
        try (SandboxCluster cluster =
                Clusters.startPrivate(SandboxSpec.replicaSet().withMembers(3).withAuth("root", PASSWORD))) {
            SandboxServer first = cluster.sandbox().servers().get(0);
            long firstPid = first.pid();
            assertThat(run(cluster.client(), "{hello: 1}").getString("primary")).isEqualTo(first.address());
            items(cluster.client()).insertOne(new Document());

            first.kill().block();
            assertThat(ProcessHandle.of(firstPid)).isEmpty();
            items(cluster.client()).insertOne(new Document());

            first.restart().block();
            try (MongoClient member = cluster.connect(first.uri())) {
                await().atMost(Duration.ofMinutes(1))
                        .ignoreExceptions()
                        .until(() -> items(member).countDocuments() == 2);
            }
        }
    }

    @Test
    void shardsCanHaveSecondaries() {
        try (SandboxCluster cluster =
                        Clusters.startPrivate(SandboxSpec.sharded(1).withMembers(2));
                MongoClient shard = cluster.connect(cluster.shardUri("shard0"))) {
            assertThat(run(shard, "{hello: 1}").getList("hosts", String.class)).hasSize(2);
            items(cluster.client()).insertOne(new Document());
            assertThat(items(shard).countDocuments()).isOne();
        }
    }

    @Test
    void theEntryPortIsTakenIfFreeAndRefusedIfNot() throws IOException {
        int port;
        try (var other = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = other.getLocalPort();
            assertThatThrownBy(
                            () -> Clusters.startPrivate(SandboxSpec.standalone().withPort(other.getLocalPort())))
                    .isInstanceOf(ShardkitException.class)
                    .hasMessageContaining("Port " + port + " is in use");
        }
        try (SandboxCluster cluster =
                Clusters.startPrivate(SandboxSpec.sharded(1).withPort(port))) {
            assertThat(cluster.uri()).isEqualTo("mongodb://127.0.0.1:" + port + "/");
            assertThat(cluster.client().listDatabaseNames()).contains("config");
        }
    }

    private static MongoCollection<Document> items(MongoClient client) {
        return client.getDatabase("db").getCollection("items");
    }

    private static Document run(MongoClient client, String command) {
        return client.getDatabase("admin").runCommand(Document.parse(command));
    }
}
