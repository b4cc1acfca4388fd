package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.eventually;
import static dev.shardkit.it.faults.Setup.fill;
import static dev.shardkit.it.faults.Setup.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shardkit.it.Cli;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.TestCluster;
import dev.shardkit.repository.Manifest;
import dev.shardkit.transfer.ReadOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Sinks;

/** Backups that are killed, stopped, frozen, short of disk, or not alone in their repository. */
class InterruptedBackupIT {
    private static final String ROWS = "interrupted.rows";
    private static final TestCluster CLUSTER = Clusters.replicaSet();

    private static List<RawBsonDocument> expected;
    private static byte[] deadWritersLock;

    private Folder repository;

    @BeforeAll
    static void fillCollection(@TempDir Path scratch) throws IOException {
        fill(CLUSTER.client(), ROWS, 6000, "old");
        expected = rows(CLUSTER.client(), ROWS);
        Folder other = new Folder(scratch);
        try (Launched doomed = Launched.shardkit(slowBackup(other))) {
            doomed.await(other::hasUncommittedSegment);
        }
        deadWritersLock = Files.readAllBytes(onlyLock(other));
    }

    @AfterAll
    static void dropDatabase() {
        CLUSTER.client().getDatabase("interrupted").drop();
    }

    @BeforeEach
    void newRepository(@TempDir Path folder) {
        repository = new Folder(folder);
    }

    @Test
    void aKilledBackupIsNotListedAndTheNextRemovesItsFiles() throws IOException {
        Cli.run(backup(repository)).succeeded();
        List<String> earlier = repository.backups();
        try (Launched backup = Launched.shardkit(slowBackup(repository))) {
            backup.await(repository::hasUncommittedSegment);
        }
        // What a kill leaves when it comes as the lock is renewed, or as the manifest is written.
        String killed = onlyLock(repository).getFileName().toString();
        Files.createFile(repository.root().resolve("locks/." + killed + ".0badf00d.partial"));
        Files.createFile(repository.root().resolve("backups/." + killed + ".0badf00d.partial"));

        assertThat(Cli.run("list", "--repo", repository).succeeded().out())
                .contains(earlier)
                .doesNotContain(killed);
        Cli.run("verify", "--repo", repository).succeeded();
        // Which of the two depends on whether it had saved its progress yet.
        assertThat(Launched.shardkit(slowBackup(repository))
                        .result()
                        .succeeded()
                        .err())
                .containsPattern("(Cleaned up after|Resuming) the interrupted backup " + killed);

        assertOnlyWholeBackups(2);
    }

    @Test
    void aKilledBackupIsResumedOnlyByOneOfItsSelectionAndOnlyIfItsFilesAreWhole() throws IOException {
        try (Launched backup = Launched.shardkit(backup(repository, "500kB"))) {
            backup.await(() -> !repository.savedRanges("interrupted").isEmpty());
        }
        List<String> saved = repository.savedRanges("interrupted");

        assertThat(Cli.run(backup(repository), "--exclude", "interrupted.other")
                        .succeeded()
                        .err())
                .doesNotContain("interrupted backup");
        assertThat(repository.savedRanges("interrupted")).isEqualTo(saved);

        Path harmed = repository.root().resolve(saved.get(0));
        Files.write(harmed, new byte[(int) Files.size(harmed)]);
        Cli.run(backup(repository)).succeeded().said("Cannot resume the interrupted backup");
        assertOnlyWholeBackups(2);
    }

    @Test
    void sigtermLeavesNothing() {
        try (Launched backup = Launched.shardkit(backup(repository, "500kB"))) {
            backup.await(() -> !repository.savedRanges("interrupted").isEmpty());
            backup.signal("TERM");

            assertThat(backup.result().said("Stopping").exitCode()).isNotZero();
        }
        assertOnlyWholeBackups(0);
    }

    @Test
    void aFullDiskFailsTheBackupAndGetsItsSpaceBack() {
        if (!Launched.system("mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", repository)) {
            aLimitOnFileSizeFailsTheBackupAndLeavesNothing();
            return;
        }
        try {
            Cli.run(backup(repository)).failed("Cannot write", "No space left on device");
            assertOnlyWholeBackups(0);

            assertThat(Launched.system("mount", "-o", "remount,size=20m", repository))
                    .isTrue();
            Cli.run(backup(repository)).succeeded();
            assertOnlyWholeBackups(1);
        } finally {
            assertThat(Launched.system("umount", repository))
                    .as("no file is left open")
                    .isTrue();
        }
    }

    @Test
    void aLimitOnFileSizeFailsTheBackupAndLeavesNothing() {
        Launched.shardkitWithSmallFiles(backup(repository)).result().failed("Cannot write", "File too large");
        assertOnlyWholeBackups(0);

        Cli.run(backup(repository)).succeeded();
        assertOnlyWholeBackups(1);
    }

    @Test
    void backupsShareARepositoryThatTheyMakeAtOnce() {
        ReadOptions slowly = ReadOptions.DEFAULT
                .withMaxRate(3_000_000)
                .withRangeBytes(500_000)
                .withParallel(1);
        try (Job<Manifest> one = Job.backup(CLUSTER.uri(), repository, "interrupted", slowly);
                Job<Manifest> other = Job.backup(CLUSTER.uri(), repository, "interrupted", slowly)) {
            one.awaitBytes(1_000_000);
            assertThat(Cli.run(backup(repository)).succeeded().err()).doesNotContain("Cleaned up");
            one.result();
            other.result();
        }
        assertOnlyWholeBackups(3);
    }

    @Test
    void aFrozenProcessThatWasTakenForDeadFailsWhenItWakes() throws IOException {
        try (Launched frozen = Launched.shardkit(slowBackup(repository))) {
            frozen.await(repository::hasUncommittedSegment);
            frozen.signal("STOP");
            takeForDead();
            frozen.signal("CONT");

            frozen.result().failed("takes it for dead");
        }
        assertOnlyWholeBackups(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"data/.*/contents", "backups/.*"})
    void aWriterTakenForDeadAsItCommitsDoesNotCommit(String heldObject) throws IOException {
        AtomicBoolean held = new AtomicBoolean();
        Sinks.Empty<Void> thaw = Sinks.empty();
        String location = FaultyStorage.at(
                repository.root(),
                (name, content) -> name.matches(heldObject)
                        ? content.delaySubscription(thaw.asMono().doOnSubscribe(waiting -> held.set(true)))
                        : content);

        try (Job<Manifest> frozen = Job.backup(CLUSTER.uri(), location, "interrupted", ReadOptions.DEFAULT)) {
            eventually().untilTrue(held);
            takeForDead();
            thaw.tryEmitEmpty();

            assertThatThrownBy(frozen::result).hasMessageContaining("takes it for dead");
        }
        assertOnlyWholeBackups(1);
    }

    /** A lease takes a quarter of an hour to lapse, and a dead process's lock has the same effect at once. */
    private void takeForDead() throws IOException {
        Files.write(onlyLock(repository), deadWritersLock);
        assertThat(Cli.run(backup(repository)).succeeded().err()).containsAnyOf("Cleaned up", "Resuming");
    }

    private void assertOnlyWholeBackups(int count) {
        assertThat(repository.backups()).hasSize(count);
        assertThat(repository.strays()).isEmpty();
        for (String backup : repository.backups()) {
            assertThat(repository.documents(backup, ROWS).equals(expected))
                    .as("%s has every document once", backup)
                    .isTrue();
        }
    }

    private static Path onlyLock(Folder repository) {
        assertThat(repository.names("locks")).hasSize(1);
        return repository
                .root()
                .resolve("locks")
                .resolve(repository.names("locks").get(0));
    }

    private static List<Object> backup(Folder repository) {
        return List.of("backup", "--uri", CLUSTER.uri(), "--repo", repository, "--include", "interrupted");
    }

    private static List<Object> slowBackup(Folder repository) {
        return backup(repository, "2MB");
    }

    private static List<Object> backup(Folder repository, String rate) {
        List<Object> command = new ArrayList<>(backup(repository));
        command.addAll(List.of("--max-rate", rate, "--range-size", "500kB", "--parallel", 1));
        return command;
    }
}
