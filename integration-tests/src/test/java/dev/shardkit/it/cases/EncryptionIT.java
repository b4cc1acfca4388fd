package dev.shardkit.it.cases;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.ConnectionString;
import dev.shardkit.benchmark.S3Server;
import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Connection;
import dev.shardkit.follow.Follow;
import dev.shardkit.follow.FollowRequest;
import dev.shardkit.it.Cli;
import dev.shardkit.it.Dump;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.faults.Launched;
import dev.shardkit.repository.Location;
import dev.shardkit.repository.Passphrase;
import dev.shardkit.support.JobListener;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.bson.BsonDocument;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Mono;

/** The jobs, on an encrypted repository. */
class EncryptionIT {
    private static final String ZSTD_MAGIC = "(\u00b5/\u00fd";

    @RegisterExtension
    final Scratch scratch = new Scratch();

    private final Db db = scratch.database(Clusters.replicaSet());
    private final Repo repo = scratch.repository();
    private Path file;
    private List<Object> secret;

    @BeforeEach
    void fill() throws IOException {
        Random random = new Random(1);
        db.insert("patients", 1500, n -> {
            byte[] noise = new byte[1000];
            random.nextBytes(noise);
            return "{_id: %d, diagnosis: '%s'}".formatted(n, Base64.getEncoder().encodeToString(noise));
        });
        db.insert("visits", "{_id: 1}");
        file = Files.writeString(repo.folder().resolveSibling("passphrase"), "open sesame\n");
        secret = List.of("--passphrase-file", file);
    }

    @Test
    void backupsAndRecordingsRestoreUnderANewPassphraseAndShowNoName() throws IOException {
        repo.backup(db, secret).succeeded();
        db.insert("visits", "{_id: 2}");
        assertThat(repo.backup(db, secret, "--incremental", "--json")
                        .succeeded()
                        .out())
                .contains("\"incremental\"");
        db.insert("visits", "{_id: 3}");
        db.insert("referrals", "{_id: 1}");
        Location location = Location.of(repo.folder().toString()).withPassphrase(Passphrase.read(file));
        Follow.run(
                        FollowRequest.of(Connection.to(db.cluster().uri()), location)
                                .withSelection(Selection.including(db.name())),
                        JobListener.SILENT,
                        Mono.empty())
                .block();
        Dump expected = db.dump();

        List<String> telling = List.of(
                db.name(),
                "patients",
                "visits",
                "referrals",
                "diagnosis",
                "sesame",
                new ConnectionString(db.cluster().uri()).getHosts().get(0));
        assertThat(repo.folder().resolve("changes")).isNotEmptyDirectory();
        for (Path path : repo.paths()) {
            assertThat(repo.folder().relativize(path).toString()).doesNotContain(telling);
            if (Files.isRegularFile(path)) {
                String content = Files.readString(path, ISO_8859_1);
                assertThat(telling).as("in %s", path).noneMatch(content::contains);
                // Compression alone can hide a name.
                assertThat(content.startsWith(ZSTD_MAGIC, 20))
                        .as("%s is only compressed", path)
                        .isFalse();
            }
        }

        changePassphrase("new");
        db.run("{dropDatabase: 1}");
        repo.restore(db, secret, "--at", "latest").succeeded();
        db.dump().assertSameAs(expected);
        repo.verify(db, secret, "--at", "latest", "--changes").succeeded();
        assertThat(repo.run("export", db.ns("visits"), secret).succeeded().out())
                .hasLineCount(2);
    }

    @Test
    void harmToAnyObjectIsNamedAndLeavesTheTargetAlone() throws IOException {
        String id = Repo.id(repo.backup(db, secret, "--json"));
        Path manifest = repo.folder().resolve("backups/" + id);
        List<Path> objects = repo.paths().stream()
                .filter(path -> path.getParent().endsWith(id) || path.equals(manifest))
                .toList();
        assertThat(objects).hasSizeGreaterThanOrEqualTo(4);
        Set<String> before = db.identities();

        for (int n = 0; n < objects.size(); n++) {
            Path object = objects.get(n);
            byte[] whole = Files.readAllBytes(object);
            byte[] changed = whole.clone();
            changed[whole.length / 2] ^= 1;
            byte[] shortened = Arrays.copyOf(whole, whole.length > 1 << 16 ? 1 << 16 : whole.length - 1);
            byte[] swapped = Files.readAllBytes(objects.get((n + 1) % objects.size()));
            for (byte[] harmed : List.of(changed, shortened, swapped)) {
                Files.write(object, harmed);
                repo.run("verify", secret).failed(object + " is damaged: it fails authentication");
            }
            repo.restore(db, secret, "--drop").failed(object.toString());
            Files.write(object, whole);
        }

        assertThat(db.identities()).isEqualTo(before);
        repo.verify(db, secret).succeeded();
    }

    @Test
    void aBackupWithTheWrongIdeaOfTheRepositoryWritesNothing() throws IOException {
        List<Object> backup = List.of("backup", "--uri", db.cluster().uri(), "--repo", repo.folder());
        Cli.runWith(Map.of("SHARDKIT_PASSPHRASE", ""), backup).failed("is empty");
        assertThat(repo.folder()).doesNotExist();

        repo.run("init", secret).succeeded();
        List<Path> before = repo.paths();
        Cli.run(backup).failed("is encrypted");
        Cli.runWith(Map.of("SHARDKIT_PASSPHRASE", "wrong"), backup).failed("Wrong passphrase");
        Files.writeString(repo.folder().resolve("shardkit.json"), "{\"format\": 1, \"encryption\": \"none\"}\n");
        Cli.run(backup, secret).failed("is not encrypted");

        assertThat(repo.paths()).isEqualTo(before);
    }

    @Test
    void anObjectStoreTakesEncryptedBackupsAndTheirPruning() {
        List<Object> where = List.of("--repo", S3Server.shared().newRepository(), secret);
        List<Object> backup = List.of("backup", where, "--uri", db.cluster().uri(), "--include", db.name());
        Cli.run(backup).succeeded();
        db.insert("visits", "{_id: 2}");
        Cli.run(backup).succeeded();

        Cli.run("prune", where, "--keep-last", 1).succeeded();

        assertThat(Cli.run("list", where, "--json").succeeded().json().getArray("backups"))
                .hasSize(1);
        Cli.run("verify", where, "--against", db.cluster().uri()).succeeded();
    }

    @Test
    void aKilledBackupIsResumed() {
        List<Object> slow = List.of(
                "backup",
                "--uri",
                db.cluster().uri(),
                "--repo",
                repo.folder(),
                "--include",
                db.name(),
                "--passphrase-file",
                file,
                "--max-rate",
                "100kB",
                "--range-size",
                "50kB");
        try (Launched killed = Launched.shardkit(slow)) {
            killed.await(this::hasSavedProgress);
        }

        repo.backup(db, secret).succeeded().said("Resuming the interrupted backup");

        repo.verify(db, secret).succeeded();
    }

    private boolean hasSavedProgress() {
        File[] backups = repo.folder().resolve("data").toFile().listFiles();
        return backups != null && Arrays.stream(backups).anyMatch(backup -> new File(backup, "progress").exists());
    }

    private void changePassphrase(String to) throws IOException {
        List<Object> where = List.of("--repo", repo.folder(), secret);
        BsonDocument listed =
                Cli.run("passphrase", "list", where, "--json").succeeded().json();
        Cli.runWith(Map.of("SHARDKIT_NEW_PASSPHRASE", to), "passphrase", "add", where)
                .succeeded();
        Files.writeString(file, to);
        String old = listed.getArray("passphrases")
                .get(0)
                .asDocument()
                .getString("id")
                .getValue();
        Cli.run("passphrase", "remove", old, where).succeeded();
    }
}
