package dev.shardkit.it.faults;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static dev.shardkit.it.faults.Setup.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.client.MongoClient;
import dev.shardkit.backup.Backup;
import dev.shardkit.backup.BackupRequest;
import dev.shardkit.backup.BackupWorker;
import dev.shardkit.benchmark.S3Server;
import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Connection;
import dev.shardkit.it.Cli;
import dev.shardkit.it.Raw;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.TestCluster;
import dev.shardkit.repository.Manifest;
import dev.shardkit.restore.Mapping;
import dev.shardkit.restore.Rename;
import dev.shardkit.restore.Restore;
import dev.shardkit.restore.RestoreRequest;
import dev.shardkit.restore.RestoreResult;
import dev.shardkit.restore.RestoreWorker;
import dev.shardkit.team.Team;
import dev.shardkit.transfer.ReadOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;

/** Backups and restores by a lead and its workers. */
class TeamIT {
    private static final TestCluster CLUSTER = Clusters.twoShards();
    private static final MongoClient CLIENT = CLUSTER.client();
    private static final String COPY = "team_copy.accounts";
    private static final ReadOptions SMALL_RANGES = ReadOptions.DEFAULT.withRangeBytes(16_000);
    private static final Duration IMPATIENT = Duration.ofSeconds(5);

    private final List<Launched> launched = new ArrayList<>();
    private Bank bank;

    @BeforeEach
    void openBank() {
        bank = Bank.open(CLIENT);
    }

    @AfterEach
    void cleanUp() {
        launched.forEach(Launched::close);
        CLIENT.getDatabase(Bank.NAME).drop();
        CLIENT.getDatabase("team_copy").drop();
    }

    @Test
    void threeWorkerProcessesBackUpAndRestoreExactlyThoughOneIsKilledEachTime() {
        String repository = S3Server.shared().newRepository();
        Manifest backup;
        try (Repeating transfers = new Repeating(bank::transferAtRandom);
                Job<Manifest> lead =
                        Job.of(listener -> Backup.lead(backup(repository), Team.of("there", 3), listener))) {
            IntFunction<Launched> worker =
                    part -> launch("backup", repository, "there", part, "--include", Bank.NAME, "--max-rate", "100kB");
            try (Launched doomed = worker.apply(2)) {
                lead.awaitBytes(1);
            }
            bank.migrateAtRandom();
            List<Launched> workers =
                    IntStream.rangeClosed(1, 3).mapToObj(worker).toList();
            workers.forEach(each -> each.result().succeeded());
            backup = lead.result();
            workers.get(1).result().said("Going on after");
            assertThat(lead.notices()).isEmpty();
            assertThat(transfers.succeeded()).isPositive();
        }
        List<Raw> expected = accountsAt(backup);

        try (FailPoint slow = slowInserts();
                Job<RestoreResult> lead =
                        Job.of(listener -> Restore.lead(restore(repository), Team.of("back", 3), listener))) {
            IntFunction<Launched> worker = part -> launch("restore", repository, "back", part);
            try (Launched doomed = worker.apply(2)) {
                lead.awaitBytes(1);
            }
            List<Launched> workers =
                    IntStream.rangeClosed(1, 3).mapToObj(worker).toList();
            lead.result();
            workers.forEach(each -> assertThat(each.result().succeeded().err()).doesNotContain("Leaving the rest"));
            assertThat(lead.notices()).noneMatch(notice -> notice.contains("sign of life"));
        }
        assertCopyHolds(expected);
    }

    @Test
    void theLeadDoesThePartOfAWorkerThatNeverComes(@TempDir Path folder) {
        String repository = folder.toString();
        Team there = Team.of("there", 2).withPatience(IMPATIENT);
        Team back = Team.of("back", 2).withPatience(IMPATIENT);

        try (Job<Manifest> lead = Job.of(listener -> Backup.lead(backup(repository), there, listener));
                Job<Void> worker = Job.of(listener -> BackupWorker.run(backup(repository), there, 1, listener));
                Job<Void> stranger = Job.of(listener ->
                        BackupWorker.run(backup(repository).withSelection(Selection.ALL), there, 1, listener))) {
            lead.result();
            worker.result();
            assertThat(worker.phases()).contains("Backing up");
            assertThat(lead.notices()).singleElement().asString().contains("Worker 2 has given no sign of life");
            assertThatThrownBy(stranger::result).hasMessageContaining("another command, deployment, selection");
        }
        try (Job<RestoreResult> lead = Job.of(listener -> Restore.lead(restore(repository), back, listener));
                Job<Void> worker = Job.of(listener -> RestoreWorker.run(restore(repository), back, 2, listener))) {
            lead.result();
            worker.result();
            assertThat(worker.phases()).contains("Loading " + COPY);
        }

        assertCopyHolds(raw(rows(CLIENT, Bank.ACCOUNTS)));
        Cli.run(command("backup", repository, "there", 0, "--include", Bank.NAME))
                .failed("has finished its job already");
        Cli.run(command("backup", repository, "there", 4)).wrongUsage("from 1 to 3");
    }

    @Test
    void aWorkerThatDiesBetweenLoadingAndReportingLoadsAgain(@TempDir Path folder) {
        String repository = folder.toString();
        Job.backup(backup(repository)).result();
        Team team = Team.of("back", 1);
        AtomicInteger reports = new AtomicInteger();
        String mute = FaultyStorage.at(
                folder,
                (name, content) -> name.matches("teams/.*/[0-9a-f]{16}-1") && reports.incrementAndGet() > 1
                        ? Flux.never()
                        : content);

        try (Job<RestoreResult> lead = Job.of(listener -> Restore.lead(restore(repository), team, listener))) {
            try (Job<Void> doomed = Job.of(listener -> RestoreWorker.run(restore(mute), team, 1, listener))) {
                doomed.awaitWhileRunning(() -> reports.get() > 1);
            }
            try (Job<Void> worker = Job.of(listener -> RestoreWorker.run(restore(repository), team, 1, listener))) {
                worker.result();
                assertThat(worker.notices()).isEmpty();
            }
            lead.result();
        }
        assertCopyHolds(raw(rows(CLIENT, Bank.ACCOUNTS)));
    }

    @Test
    @Tag(Clusters.LONG)
    void theWorkersWaitForAKilledLeadAndItResumes(@TempDir Path folder) {
        Folder repository = new Folder(folder);
        Object[] options = {"--include", Bank.NAME, "--max-rate", "40kB", "--range-size", "16kB"};
        try (Repeating transfers = new Repeating(bank::transferAtRandom)) {
            List<Launched> workers = IntStream.rangeClosed(1, 3)
                    .mapToObj(part -> launch("backup", repository, "there", part, options))
                    .toList();
            try (Launched doomed = launch("backup", repository, "there", 0, options)) {
                doomed.await(() -> !repository.savedRanges(Bank.NAME).isEmpty());
            }
            Cli.run(command("backup", repository, "there", 0, options))
                    .succeeded()
                    .said("Resuming the interrupted backup");
            workers.forEach(each -> each.result().succeeded());
            assertThat(transfers.succeeded()).isPositive();
        }
        Manifest backup = Job.restore(restore(repository.toString())).result().backup();
        assertCopyHolds(accountsAt(backup));
    }

    private static BackupRequest backup(String repository) {
        return BackupRequest.of(Connection.to(CLUSTER.uri()), repository)
                .withSelection(Selection.including(Bank.NAME))
                .withReading(SMALL_RANGES);
    }

    private static RestoreRequest restore(String repository) {
        return RestoreRequest.of(repository, Connection.to(CLUSTER.uri()))
                .withMapping(Mapping.AS_IS.withRenames(List.of(Rename.parse(Bank.ACCOUNTS + "=" + COPY))));
    }

    private static List<Object> command(String job, Object repository, String team, int part, Object... options) {
        return Stream.concat(
                        Stream.of(
                                job,
                                "--uri",
                                CLUSTER.uri(),
                                "--repo",
                                repository,
                                "--team",
                                team,
                                "--workers",
                                3,
                                "--part",
                                part),
                        Stream.of(options))
                .toList();
    }

    private Launched launch(String job, Object repository, String team, int part, Object... options) {
        Launched process = Launched.shardkit(command(job, repository, team, part, options));
        launched.add(process);
        return process;
    }

    private static FailPoint slowInserts() {
        return new FailPoint(
                CLUSTER,
                CLUSTER.uri(),
                "failCommand",
                "'alwaysOn'",
                "{failCommands: ['insert'], blockConnection: true, blockTimeMS: 600}");
    }

    /** In one batch, which waits for prepared transactions. */
    private static List<Raw> accountsAt(Manifest backup) {
        RawBsonDocument reply = CLIENT.getDatabase(Bank.NAME)
                .runCommand(
                        doc(
                                "find",
                                "accounts",
                                "sort",
                                doc("_id", 1),
                                "batchSize",
                                2 * Bank.COUNT,
                                "readConcern",
                                doc("level", "snapshot", "atClusterTime", backup.clusterTime())),
                        RawBsonDocument.class);
        return raw(Documents.list(reply.getDocument("cursor"), "firstBatch"));
    }

    private static List<Raw> raw(List<RawBsonDocument> documents) {
        return documents.stream().map(Raw::new).toList();
    }

    private static void assertCopyHolds(List<Raw> expected) {
        assertThat(raw(rows(CLIENT, COPY))).hasSize(Bank.COUNT).isEqualTo(expected);
    }
}
