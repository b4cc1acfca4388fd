package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.it.Dump;
import dev.shardkit.it.cluster.Clusters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The repository as a folder, and the choice of a backup in it. */
class RepositoryIT {
    @RegisterExtension
    final Scratch scratch = new Scratch();

    private final Db db = scratch.database(Clusters.replicaSet());

    @BeforeEach
    void fill() {
        db.insert("orders", "{_id: 1}");
    }

    @Test
    void filesArePrivateToTheirOwner() throws IOException {
        assertThat(scratch.backup(db).paths())
                .hasSizeGreaterThan(5)
                .allSatisfy(path -> assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)))
                        .as("%s", path)
                        .isEqualTo(Files.isDirectory(path) ? "rwx------" : "rw-------"));
    }

    /** Permissions do not bind root, so the times of change, which folders have too, show that nothing but a passing lock was written. */
    @Test
    void readingLeavesItAsItWas() throws IOException {
        Repo repo = scratch.backup(db);
        List<Path> paths = repo.paths();
        FileTime longAgo = FileTime.fromMillis(0);
        for (Path path : paths) {
            Files.setLastModifiedTime(path, longAgo);
            assertThat(path.toFile().setWritable(false)).isTrue();
        }
        try {
            repo.run("list").succeeded();
            repo.run("show").succeeded();
            repo.assertRestores(db, db.dump(), "--drop");

            assertThat(repo.paths())
                    .isEqualTo(paths)
                    .filteredOn(path -> !path.endsWith("locks"))
                    .allSatisfy(
                            path -> assertThat(Files.getLastModifiedTime(path)).isEqualTo(longAgo));
        } finally {
            paths.forEach(path -> path.toFile().setWritable(true));
        }
    }

    @Test
    void theWrongFolderIsToldByWhatItHolds() throws IOException {
        Repo repo = scratch.repository();
        repo.restore(db).failed(repo.folder().toString(), "does not exist");
        assertThat(repo.folder()).doesNotExist();

        Files.writeString(Files.createDirectory(repo.folder()).resolve("holiday.jpg"), "");
        repo.backup(db).failed("not a shardkit repository", "holiday.jpg");
        repo.restore(db).failed("holiday.jpg");
        Stream.of("list", "show", "verify").forEach(command -> repo.run(command).failed("holiday.jpg"));
        assertThat(repo.paths()).hasSize(2);

        new Repo(repo.folder().resolve("holiday.jpg")).backup(db).failed("not a folder");
    }

    @Test
    void theLatestIsTakenUnlessAnotherIsNamed() {
        Repo repo = scratch.repository();
        Dump first = db.dump();
        String id = Repo.id(repo.backup(db, "--json"));
        db.insert("orders", "{_id: 2}");
        Dump second = db.dump();
        repo.backup(db).succeeded();

        repo.restore(db, id, "--drop").succeeded();
        db.dump().assertSameAs(first);
        repo.assertRestores(db, second, "--drop");
        repo.restore(db, "1999").failed("has no backup '1999'", id);
    }

    @Test
    void theLatestIsNeverAGuessAmongClusters() {
        Db elsewhere = scratch.namesake(db, Clusters.standalone());
        elsewhere.insert("orders", "{_id: 2}");
        Repo repo = scratch.repository();
        String first = Repo.id(repo.backup(db, "--json"));
        String second = Repo.id(repo.backup(elsewhere, "--json"));

        repo.restore(db, "--drop").failed("several clusters or selections", first, second);
        repo.run("show", first).succeeded();
    }

    @Test
    void theLatestIsNeverAGuessAmongSelections() {
        db.insert("logs", "{_id: 1}");
        Repo repo = scratch.repository();
        String first = Repo.id(repo.backup(db, "--json"));
        String second = Repo.id(repo.backup(db, "--exclude", db.ns("logs"), "--json"));

        repo.run("verify").failed("several clusters or selections", first, second);
    }
}
