package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.shardkit.it.Cli;
import dev.shardkit.it.cluster.Clusters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.bson.BsonDocument;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The launcher and the package, as real processes. */
class LauncherIT {
    private static final Path ROOT = Path.of(System.getProperty("shardkit.root"));
    private static final Path LAUNCHER = ROOT.resolve("bin/shardkit");
    private static final Duration LIMIT = Duration.ofMinutes(5);

    @RegisterExtension
    final Scratch scratch = new Scratch();

    @TempDir
    Path folder;

    private Process process;

    @AfterEach
    void stop() {
        process.destroyForcibly();
    }

    @Test
    void worksFromAnyFolderThroughAChainOfLinks() throws Exception {
        Files.createSymbolicLink(folder.resolve("absolute"), LAUNCHER);
        Files.createSymbolicLink(Files.createDirectory(folder.resolve("my bin")).resolve("sk"), Path.of("../absolute"));

        assertThat(run("'my bin/sk' --version").succeeded().out()).matches("shardkit \\d+\\.\\d+\\.\\d+\\s*");
        run("./absolute list --repo here")
                .failed(folder.toRealPath().resolve("here").toString());
        run("./absolute list").wrongUsage("--repo");
    }

    @Test
    void takesNonAsciiNamesInThePlainLocale() throws Exception {
        Db db = scratch.database(Clusters.replicaSet());
        db.insert("żółć", "{_id: 1}");

        run("export LC_ALL=C; \"$SHARDKIT\" backup --repo kopię --uri '%s' --include '%s' && \"$SHARDKIT\" show --repo kopię && test -d kopię && rm -r kopię"
                        .formatted(db.cluster().uri(), db.ns("żółć")))
                .succeeded();

        assertThat(read("out")).contains(db.ns("żółć") + "  collection");
    }

    @Test
    void namesATemporaryFolderThatItCannotUse() throws Exception {
        Db db = scratch.database(Clusters.replicaSet());
        db.insert("orders", "{_id: 1}");
        Repo repo = scratch.backup(db);

        run("\"$SHARDKIT\" --version && TMPDIR=\"$PWD/no such\" \"$SHARDKIT\" verify --repo '%s'"
                        .formatted(repo.folder()))
                .failed("no such", "TMPDIR");
    }

    @Test
    void thePackageRunsOutsideTheCheckout() throws Exception {
        Db db = scratch.database(Clusters.replicaSet());
        db.insert("orders", "{_id: 1}");

        run("mkdir 'my tools' && tar -xzf '%s'/cli/target/shardkit-*.tar.gz -C 'my tools' && 'my tools'/*/bin/shardkit backup --repo 'my backups' --uri '%s' --include %s"
                        .formatted(ROOT, db.cluster().uri(), db.name()))
                .succeeded();

        new Repo(folder.resolve("my backups")).assertRestores(scratch.namesake(db, Clusters.standalone()), db.dump());
    }

    @Test
    void theDemoProvesItsCopyAndItsResharding() throws Exception {
        BsonDocument demo = run("exec \"$SHARDKIT\" demo --json").succeeded().json();

        assertThat(demo.getDocument("backup").getString("route").getValue()).isEqualTo("direct");
        assertThat(demo.getNumber("targetShards").intValue()).isEqualTo(2);
        assertThat(demo.getNumber("documentsCompared").longValue()).isPositive();
        assertThat(demo.getNumber("transfersDuringBackup").longValue()).isPositive();
        assertThat(demo.getNumber("transfersDuringReshard").longValue()).isPositive();
    }

    @Test
    void theSandboxPrintsAWorkingUriAndStopsOnSigterm() throws Exception {
        start("exec \"$SHARDKIT\" sandbox --shards 1 --json --server-version " + Clusters.version());
        await().atMost(LIMIT).until(() -> read("err").contains("is running") || !process.isAlive());
        assertThat(process.isAlive()).as(read("err")).isTrue();
        try (MongoClient client = MongoClients.create(
                BsonDocument.parse(read("out")).getString("uri").getValue())) {
            assertThat(client.getDatabase("config").getCollection("shards").countDocuments())
                    .isOne();
        }
        List<ProcessHandle> servers = process.descendants()
                .filter(child -> child.info().command().orElse("").matches(".*/mongo[ds]"))
                .toList();
        assertThat(servers).hasSize(3);

        process.destroy();

        await().atMost(LIMIT).until(() -> !process.isAlive());
        await().until(() -> servers.stream().noneMatch(ProcessHandle::isAlive));
    }

    /** From a file, since this JVM's own locale may not be able to pass the text as an argument. */
    private void start(String script) throws IOException {
        Files.writeString(folder.resolve("script"), script);
        ProcessBuilder shell = new ProcessBuilder("sh", "script")
                .directory(folder.toFile())
                .redirectOutput(folder.resolve("out").toFile())
                .redirectError(folder.resolve("err").toFile());
        shell.environment().keySet().removeAll(Set.of("SHARDKIT_URI", "SHARDKIT_REPO"));
        shell.environment().put("SHARDKIT", LAUNCHER.toString());
        process = shell.start();
    }

    private Cli.Result run(String script) throws IOException, InterruptedException {
        start(script);
        assertThat(process.waitFor(LIMIT.toSeconds(), TimeUnit.SECONDS))
                .as("%s ends", script)
                .isTrue();
        return new Cli.Result(process.exitValue(), read("out"), read("err"));
    }

    private String read(String stream) throws IOException {
        return Files.readString(folder.resolve(stream));
    }
}
