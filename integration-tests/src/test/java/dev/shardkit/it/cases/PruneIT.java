package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.export.Export;
import dev.shardkit.export.ExportRequest;
import dev.shardkit.export.ExportResult;
import dev.shardkit.it.Dump;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.faults.Setup;
import dev.shardkit.support.JobListener;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Sinks;

/** The command, on real backups in a folder. */
class PruneIT {
    @RegisterExtension
    final Scratch scratch = new Scratch();

    private final Db db = scratch.database(Clusters.replicaSet());
    private final Repo repo = scratch.repository();
    private int serial;

    @Test
    void anIncrementalOutlivesTheBackupsThatItBuildsOn() throws IOException {
        String full = backup();
        String first = backup("--incremental");
        String second = backup("--incremental");
        Dump expected = db.dump();
        Files.createDirectory(repo.folder().resolve("data/20200101T000000Z-0badf00d"));
        List<Path> before = repo.paths();

        String plan = repo.run("prune", "--keep-last", 1, "--keep-monthly", 1, "--time-zone", "Asia/Tokyo", "--dry-run")
                .succeeded()
                .out();
        assertThat(plan)
                .containsPattern(first + " .*\\+09:00 .* remove\n")
                .containsPattern(second + " .* keep +last 1, monthly \\d{4}-\\d\\d\n")
                .contains("Would remove 2 of 3 backups", "Later backups still need");
        assertThat(repo.paths()).isEqualTo(before);

        BsonDocument result =
                repo.run("prune", "--keep-last", 1, "--json").succeeded().json();
        assertThat(ids(result, "removed")).containsExactly(full, first);
        assertThat(result.getArray("kept").get(0).asDocument().getArray("reasons"))
                .containsExactly(BsonDocument.parse("{rule: 'last', text: 'last 1'}"));
        assertThat(ids(repo.run("list", "--json").succeeded().json(), "backups"))
                .containsExactly(second);
        repo.assertRestores(db, expected, "--drop");
        repo.run("prune", second).failed("the only backup");

        String next = backup();
        assertThat(repo.run("prune", second).succeeded().out()).startsWith("Removed " + second);
        assertThat(repo.paths().stream().map(path -> repo.folder().relativize(path)))
                .allMatch(path ->
                        path.getNameCount() == 1 || path.getName(1).toString().equals(next));
    }

    @Test
    void aWindowKeepsWhatItsTimesNeedAndMissesNoRecording() {
        String old = backup();
        new Following(repo, db).close();
        db.insert("orders", "{_id: 'between'}");
        new Following(repo, db).close();
        String base = backup();
        new Following(repo, db).close();

        BsonDocument cautious = repo.run("prune", "--keep-last", 1, "--json")
                .succeeded()
                .said("No window was given")
                .json();
        assertThat(ids(cautious, "kept")).containsExactly(old, base);

        long second = Long.parseLong(Following.now(db).split(":", -1)[0]);
        Setup.eventually().until(() -> Instant.now().getEpochSecond() > second + 1);
        db.insert("orders", "{_id: 'late'}");
        new Following(repo, db).close();
        BsonDocument result =
                repo.run("prune", "--keep-window", "1s", "--json").succeeded().json();

        assertThat(ids(result, "removed")).containsExactly(old);
        assertThat(ids(result, "removedRecordings")).isNotEmpty();
        repo.verify(db, "--at", "latest", "--changes").succeeded();
        assertThat(repo.run("list", "--json").succeeded().json().getArray("gaps"))
                .isEmpty();
    }

    @Test
    void anExportUnderWayKeepsItsBackup() {
        String old = backup();
        backup();
        Sinks.Empty<Void> writing = Sinks.empty();
        CompletableFuture<Void> pruned = new CompletableFuture<>();
        OutputStream slow = new OutputStream() {
            @Override
            public void write(int oneByte) {
                writing.tryEmitEmpty();
                pruned.join();
            }
        };
        ExportRequest request = ExportRequest.of(repo.folder().toString(), Namespace.parse(db.ns("orders")))
                .withBackup(old);
        CompletableFuture<ExportResult> export =
                Export.run(request, slow, JobListener.SILENT).toFuture();
        try {
            writing.asMono().block(Duration.ofMinutes(1));
            assertThat(repo.run("prune", "--keep-last", 1).succeeded().out()).contains("a job is reading it");
        } finally {
            pruned.complete(null);
        }
        export.join();

        assertThat(repo.run("prune", "--keep-last", 1).succeeded().out()).contains("Removed 1 of 2 backups");
    }

    @Test
    void refusesToGuess() {
        repo.run("prune").wrongUsage("--keep-last");
        repo.run("prune", "--dry-run", "--time-zone", "UTC").wrongUsage("--keep-last");
        repo.run("prune", "--keep-last", 0, "--keep-window", 0).wrongUsage("keep no backup");
        repo.run("prune", "--keep-daily=-1").wrongUsage("-1");
        repo.run("prune", "--keep-window", "3m").wrongUsage("such as 7d");
        repo.run("prune", "--keep-last", 1, "--time-zone", "Berlin").wrongUsage("Europe/Berlin");
        repo.run("prune", "2027", "--keep-last", 1).wrongUsage("not both");
        repo.run("prune", "--keep-last", 1).failed("does not exist");
        assertThat(repo.folder()).doesNotExist();
    }

    private String backup(Object... options) {
        db.insert("orders", "{_id: " + ++serial + "}");
        return Repo.id(repo.backup(db, "--json", List.of(options)));
    }

    private static List<String> ids(BsonDocument result, String field) {
        return result.getArray(field).stream()
                .map(each -> each.asDocument().getString("id").getValue())
                .toList();
    }
}
