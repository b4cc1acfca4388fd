package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.mongodb.client.model.Filters;
import dev.shardkit.it.Cli;
import dev.shardkit.it.Dump;
import dev.shardkit.it.Raw;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.SandboxCluster;
import dev.shardkit.restore.RestoreResult;
import dev.shardkit.sandbox.SandboxSpec;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Restores with {@code --drop} that are killed, stopped, or not alone. */
class InterruptedRestoreIT {
    private static final AtomicInteger EDITIONS = new AtomicInteger();

    @TempDir
    static Path repository;

    private static SandboxCluster cluster;
    private static Shop shop;
    private static Dump stored;

    private Dump existing;

    @BeforeAll
    static void start() {
        cluster = Clusters.startPrivate(SandboxSpec.sharded(2));
        shop = Shop.open(cluster.client());
        stored = shop.dump();
        Cli.run("backup", "--uri", cluster.uri(), "--repo", repository).succeeded();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @BeforeEach
    void changeEverything() {
        shop.change("edition" + EDITIONS.incrementAndGet());
        existing = shop.dump();
    }

    @Test
    void killedWhileLoadingItHasChangedNothing() {
        try (FailPoint load = hold("insert", "{skip: 2}", "");
                Launched restore = Launched.shardkit(restore())) {
            restore.await(load::entered);
        }

        shop.dump().assertSameAs(existing);
        assertThat(Setup.debris(cluster.client())).isNotEmpty();
        Cli.run(restore()).succeeded().said("Cleaning up after an interrupted restore");
        assertRestored();
    }

    @Test
    @Tag(Clusters.SIDE_PATH)
    void killedBetweenRenamesEveryCollectionIsWholeAndARerunFinishes() {
        try (FailPoint rename = hold("renameCollection", "{skip: 1}", "");
                Launched restore = Launched.shardkit(restore())) {
            restore.await(() -> rename.entered() && renamedLike(stored) == 1);
        }

        assertThat(renamedLike(existing)).isEqualTo(Shop.RENAMED.size() - 1);
        assertThat(shop.dump().collections().keySet())
                .isEqualTo(existing.collections().keySet());
        Cli.run(restore()).succeeded().said("Finishing it");
        assertRestored();
    }

    @Test
    void ifAStagedCopyWasDroppedSinceARerunStartsOver() {
        try (FailPoint rename = hold("renameCollection", "{skip: 1}", "");
                Launched restore = Launched.shardkit(restore())) {
            restore.await(() -> rename.entered() && renamedLike(stored) == 1);
        }
        var database = cluster.client().getDatabase("shop");
        database.listCollectionNames().into(new ArrayList<>()).stream()
                .filter(name -> name.startsWith("_shardkit."))
                .limit(1)
                .forEach(name -> database.getCollection(name).drop());

        Cli.run(restore()).succeeded().said("It is abandoned");
        assertRestored();
    }

    @Test
    void aRerunOnAnotherMachineWaitsOutTheLeaseAndFinishes() {
        try (FailPoint rename = hold("renameCollection", "{skip: 1}", "");
                Launched restore = Launched.shardkit(restore())) {
            restore.await(() -> rename.entered() && renamedLike(stored) == 1);
        }
        var journals = cluster.client().getDatabase("_shardkit");
        journals.getCollection(journals.listCollectionNames()
                        .filter(Filters.regex("name", "^restore"))
                        .first())
                .updateOne(Filters.eq("job"), Document.parse("{$set: {machine: 'another'}}"));

        Cli.run(restore()).succeeded().said("for a sign of life").said("Finishing it");
        assertRestored();
    }

    /** These two kinds cannot be renamed into place, so each is missing or partial for a moment. */
    @ParameterizedTest
    @CsvSource({"insert, shop.system.buckets.series, 4", "create, shop.view, 0"})
    void killedWhileMakingATimeSeriesOrViewAgainARerunFinishes(String command, String namespace, int notYetRenamed) {
        try (FailPoint step = hold(command, "'alwaysOn'", "namespace: '" + namespace + "'");
                Launched restore = Launched.shardkit(restore())) {
            restore.await(step::entered);
        }

        assertThat(renamedLike(existing)).isEqualTo(notYetRenamed);
        assertThat(renamedLike(stored)).isEqualTo(Shop.RENAMED.size() - notYetRenamed);
        Cli.run(restore()).succeeded().said("Finishing it");
        assertRestored();
    }

    @Test
    void withoutDropARerunFinishesAHalfLoadedTimeSeriesUnlessItWasWrittenTo() {
        for (String copy : List.of("untouched", "written")) {
            List<Object> restore = List.of(
                    "restore",
                    "--uri",
                    cluster.uri(),
                    "--repo",
                    repository,
                    "--include",
                    "shop.series",
                    "--rename",
                    "shop=" + copy);
            // Held after its load, at the count.
            try (FailPoint step = hold("aggregate", "'alwaysOn'", "namespace: '" + copy + ".system.buckets.series'");
                    Launched first = Launched.shardkit(restore)) {
                first.await(step::entered);
            }
            var series = cluster.client().getDatabase(copy).getCollection("series");
            long loaded = series.countDocuments();
            assertThat(loaded).isPositive();

            if (copy.equals("written")) {
                series.insertOne(series.find().first());
                Cli.run(restore).failed("written to", "--drop");
                assertThat(series.countDocuments()).isEqualTo(loaded + 1);
                Cli.run(restore, "--drop").succeeded();
            } else {
                Cli.run(restore).succeeded().said("Finishing it");
            }
            assertThat(series.countDocuments()).isEqualTo(loaded);
            cluster.client().getDatabase(copy).drop();
        }
    }

    @Test
    void zonesTakenOffForARenameComeBackIfThatRestoreIsAbandoned() {
        try (FailPoint rename = hold("renameCollection", "'alwaysOn'", "");
                Launched restore = Launched.shardkit(restore())) {
            restore.await(() ->
                    Setup.collection(cluster.client(), "config.tags").countDocuments(Filters.eq("ns", "shop.zoned"))
                            == 0);
        }

        Cli.run(restore(), "--include", "shop.hashed").succeeded().said("It is abandoned");

        assertThat(shop.dump().collections().get("zoned"))
                .isEqualTo(existing.collections().get("zoned"));
        assertThat(Setup.debris(cluster.client())).isEmpty();
    }

    @Test
    void sigtermWhileLoadingLeavesTheTargetAsItWas() {
        try (FailPoint load = hold("insert", "{skip: 2}", "");
                Launched restore = Launched.shardkit(restore())) {
            restore.await(load::entered);
            restore.signal("TERM");

            assertThat(restore.result().said("Stopping").exitCode()).isNotZero();
        }
        shop.dump().assertSameAs(existing);
        assertThat(Setup.debris(cluster.client())).isEmpty();
    }

    @Test
    void aSecondRestoreGivesWayToOneThatIsRunning() {
        try (FailPoint load = hold("insert", "'alwaysOn'", "");
                Job<RestoreResult> first = Job.replace(cluster.uri(), repository)) {
            load.awaitEntered();

            Cli.run(restore()).failed("Another restore", "is running");

            load.close();
            first.result();
        }
        assertRestored();
    }

    @Test
    void ofTwoRestoresThatStartTogetherOneGivesWay() {
        // Each has looked for others, and found none, by the time that it writes its journal.
        try (FailPoint journals = new FailPoint(
                        cluster,
                        cluster.uri(),
                        "failCommand",
                        "{times: 2}",
                        "{failCommands: ['update'], appName: 'shardkit', blockConnection: true, blockTimeMS: 1500}");
                Job<RestoreResult> one = Job.replace(cluster.uri(), repository);
                Job<RestoreResult> other = Job.replace(cluster.uri(), repository)) {
            List<Throwable> failures = Stream.of(one, other)
                    .map(job -> catchThrowable(job::result))
                    .filter(Objects::nonNull)
                    .toList();

            assertThat(failures).hasSize(1);
            assertThat(failures.get(0)).hasMessageContainingAll("Another restore", "is running");
        }
        assertRestored();
    }

    /** The command fails in a way that shardkit keeps retrying, which holds the job at that step. */
    private static FailPoint hold(String command, String mode, String filter) {
        return new FailPoint(
                cluster,
                cluster.uri(),
                "failCommand",
                mode,
                "{failCommands: ['" + command + "'], errorCode: 24, appName: 'shardkit', " + filter + "}");
    }

    private static long renamedLike(Dump other) {
        return Shop.RENAMED.stream()
                .filter(name -> rows(cluster.client(), "shop." + name).stream()
                        .map(Raw::new)
                        .sorted()
                        .toList()
                        .equals(other.collections().get(name).documents()))
                .count();
    }

    private static List<Object> restore() {
        return List.of("restore", "--uri", cluster.uri(), "--repo", repository, "--drop");
    }

    private static void assertRestored() {
        shop.dump().assertSameAs(stored);
        assertThat(Setup.debris(cluster.client())).isEmpty();
    }
}
