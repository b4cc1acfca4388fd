package dev.shardkit.it.storage;

import static dev.shardkit.it.storage.Bytes.random;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.benchmark.S3Server;
import dev.shardkit.it.Cli;
import dev.shardkit.it.cases.Db;
import dev.shardkit.it.cases.Scratch;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.faults.Launched;
import dev.shardkit.it.storage.FaultProxy.Fault;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.model.S3Object;

/** Whole commands on a repository in S3. */
class S3BackupIT {
    private static final S3Server SERVER = S3Server.shared();
    private static final String PREFIX = "my backups/żółć+1";
    private static final String COMPLETE = "POST .*uploadId=";

    @RegisterExtension
    final Scratch scratch = new Scratch();

    private final String bucket = SERVER.newBucket();
    private FaultProxy proxy;
    private Db db;

    @BeforeEach
    void fill() throws IOException {
        proxy = FaultProxy.plain(SERVER);
        db = scratch.database(Clusters.replicaSet());
        db.insert(
                "files",
                IntStream.range(0, 70)
                        .mapToObj(id -> new BsonDocument("_id", new BsonInt32(id))
                                .append("data", new BsonBinary(random(100_000, id))))
                        .toList());
    }

    @AfterEach
    void stopProxy() throws IOException {
        proxy.close();
    }

    @Test
    void backsUpVerifiesAndRestoresThroughFaults() {
        String repo = "s3://" + bucket + "/" + PREFIX + "/?endpoint=" + proxy.endpoint();
        proxy.on("PUT .*partNumber", 2, Fault.THROTTLE);
        Cli.run(backup(), "--repo", repo).succeeded();
        db.insert("files", "{_id: 'later'}");
        Cli.run(backup(), "--repo", repo, "--incremental").succeeded();

        proxy.on("PUT|POST|DELETE", Integer.MAX_VALUE, Fault.error(403, "AccessDenied", "Read only."));
        proxy.on("GET .*/[0-9a-f]{16} ", 3, Fault.cutAnswer(0.5));
        Cli.run("verify", "--repo", repo, "--against", db.cluster().uri()).succeeded();
        Db copy = scratch.namesake(db, Clusters.standalone());
        Cli.run("restore", "--repo", repo, "--uri", copy.cluster().uri()).succeeded();

        copy.dump().assertSameAs(db.dump());
        assertThat(keys())
                .allMatch(key -> key.startsWith(PREFIX + "/"))
                .noneMatch(key -> key.matches(".*(locks/|partial).*"));
    }

    @Test
    void anEncryptedRepositoryIsPrunedAndStillVerifies() {
        Map<String, String> variables = Map.of(
                "SHARDKIT_PASSPHRASE",
                "correct horse battery",
                "SHARDKIT_REPO",
                "s3://" + bucket + "?endpoint=" + SERVER.endpoint());
        Cli.runWith(variables, backup()).succeeded();
        db.insert("files", "{_id: 'later'}");
        Cli.runWith(variables, backup()).succeeded();

        Cli.runWith(variables, "prune", "--keep-last", 1).succeeded();

        assertThat(keys()).filteredOn(key -> key.endsWith("/contents")).hasSize(1);
        Cli.runWith(variables, "verify", "--against", db.cluster().uri()).succeeded();
    }

    @Test
    void aStoreThatKeepsLessThanItConfirmsGetsNoBackupListed() {
        proxy.on(COMPLETE, 1, (request, server) -> {
            byte[] answer = server.ask(request);
            String key = request.line().replaceFirst("POST /[^/]*/([^?]*).*", "$1");
            byte[] whole = SERVER.client()
                    .getObjectAsBytes(get -> get.bucket(bucket).key(key))
                    .asByteArray();
            SERVER.client()
                    .putObject(
                            put -> put.bucket(bucket).key(key),
                            RequestBody.fromBytes(Arrays.copyOf(whole, whole.length - 1)));
            return answer;
        });

        Cli.run(backup(), "--repo", "s3://" + bucket + "?endpoint=" + proxy.endpoint())
                .failed("was not stored whole");

        assertThat(keys()).containsExactly("shardkit.json");
    }

    @Test
    void theNextBackupAbortsTheUploadOfAKilledOne() {
        Map<String, String> variables = Map.of("AWS_ENDPOINT_URL", proxy.endpoint(), "SHARDKIT_REPO", "s3://" + bucket);
        proxy.on(COMPLETE, Integer.MAX_VALUE, Fault.THROTTLE);
        try (Launched killed = Launched.shardkit(variables, backup())) {
            killed.await(() -> !proxy.seen(COMPLETE).isEmpty());
        }
        String segment = proxy.seen(COMPLETE).get(0).line().replaceFirst("POST /[^/]*/([^?]*).*", "$1");
        assertThat(SERVER.uploads(bucket, segment)).hasSize(1);
        proxy.heal();

        Cli.run(backup(), "--repo", "s3://" + bucket + "?endpoint=" + proxy.endpoint())
                .succeeded();

        assertThat(SERVER.uploads(bucket, segment)).isEmpty();
        assertThat(keys()).noneMatch(key -> key.endsWith(".partial") || key.startsWith("locks/"));
    }

    private List<String> backup() {
        return List.of("backup", "--uri", db.cluster().uri(), "--include", db.name());
    }

    private List<String> keys() {
        return SERVER.objects(bucket).stream().map(S3Object::key).toList();
    }
}
