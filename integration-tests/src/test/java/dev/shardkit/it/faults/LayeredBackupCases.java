package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.ReadPreference;
import dev.shardkit.cluster.Route;
import dev.shardkit.it.Cli;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.SandboxCluster;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Repository;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.transfer.ReadOptions;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;

/** Backups that outlast their snapshots, build on each other or are killed, all under a {@link Workload}. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class LayeredBackupCases {
    private static final int WINDOW_SECONDS = 3;

    SandboxCluster cluster;
    Workload workload;

    abstract SandboxSpec spec();

    ReadPreference preference() {
        return ReadPreference.primary();
    }

    static SandboxSpec twoShards() {
        return SandboxSpec.sharded(2)
                .withParameter("reshardingMinimumOperationDurationMillis", 0)
                .withParameter("reshardingDelayBeforeRemainingOperationTimeQueryMillis", 0)
                // A range cannot move back while a backup's cursor keeps its orphans, so give up on that soon.
                .withParameter("receiveChunkWaitForRangeDeleterTimeoutMS", 200);
    }

    @BeforeAll
    void start() {
        cluster = Clusters.startPrivate(spec().withParameter("minSnapshotHistoryWindowInSeconds", WINDOW_SECONDS));
        workload = new Workload(cluster);
    }

    @AfterAll
    void stop() {
        cluster.close();
    }

    /** Takes a backup on each route at once. None gets to its end before there has been every kind of change. */
    void outlastTheWindow(Path folder, Route... routes) {
        Function<Route, Folder> repository = route -> new Folder(folder.resolve(route.name()));
        List<Manifest> backups = workload.during(() -> {
            Map<Gate, Job<Manifest>> jobs = new LinkedHashMap<>();
            for (Route route : routes) {
                Gate gate = new Gate(repository.apply(route));
                jobs.put(
                        gate,
                        Job.backup(workload.request(
                                gate, Workload.SLOWLY.withRoute(route).withPreference(preference()))));
            }
            try {
                jobs.forEach(Gate::awaitReachedBy);
                Callable<Boolean> changed = workload.happened(1);
                eventually().until(Setup.snapshotExpired(cluster.client(), AccountSteps.STOCK));
                eventually().until(changed);
                jobs.keySet().forEach(Gate::open);
                return jobs.values().stream().map(Job::result).toList();
            } finally {
                jobs.values().forEach(Job::close);
            }
        });

        assertThat(backups).extracting(Manifest::route).containsExactly(routes);
        for (Manifest backup : backups) {
            assertThat(backup.layered()).isTrue();
            assertThat(repository.apply(backup.route()).strays()).isEmpty();
            workload.assertRestores(repository.apply(backup.route()), backup);
        }
    }

    /** The routes take turns. Every link is read, and the last is restored. */
    void chainTenIncrementals(Path folder, Route... routes) {
        Folder repository = new Folder(folder);
        List<Manifest> chain = workload.during(() -> IntStream.rangeClosed(0, 10)
                .mapToObj(link -> {
                    eventually().until(workload.happened(0.1));
                    return Job.backup(workload.request(
                                            repository,
                                            ReadOptions.DEFAULT
                                                    .withRoute(routes[link % routes.length])
                                                    .withPreference(preference()))
                                    .withIncremental(true))
                            .result();
                })
                .toList());

        for (int link = 1; link < chain.size(); link++) {
            assertThat(chain.get(link).chain().parent())
                    .as("after %s", chain.get(link).notices())
                    .isEqualTo(chain.get(link - 1).id());
            assertThat(chain.get(link).chain().length()).isEqualTo(link);
            assertThat(chain.get(link).storedBytes()).isLessThan(chain.get(0).storedBytes() / 4);
        }
        chain.forEach(backup -> workload.assertHolds(repository, backup));
        assertThat(repository.strays()).isEmpty();
        workload.assertRestores(repository, chain.get(10));
    }

    void killAndResume(Path folder, Route route) {
        Folder repository = new Folder(folder);
        List<Object> command = List.of(
                "backup",
                "--uri",
                cluster.uri(),
                "--repo",
                repository,
                "--route",
                route,
                "--include",
                "lane_*",
                "--exclude",
                "*." + Workload.LEFT_OUT,
                "--range-size",
                "60kB",
                "--max-rate",
                "130kB");
        List<String> finished = workload.during(() -> {
            try (Launched doomed = Launched.shardkit(command)) {
                doomed.await(() -> repository.savedRanges(AccountSteps.DATABASE).size() >= 4);
            }
            List<String> saved = repository.savedRanges(AccountSteps.DATABASE);
            assertThat(repository.backups()).isEmpty();
            eventually().until(Setup.snapshotExpired(cluster.client(), AccountSteps.STOCK));
            Cli.run(command).succeeded().said("Resuming the interrupted backup");
            return saved;
        });

        Manifest backup = Repository.using(repository.toString(), open -> open.open(null))
                .block()
                .manifest();
        Function<String, String> fileName = name -> Path.of(name).getFileName().toString();
        assertThat(repository.files(backup.id()).stream().map(fileName))
                .containsAll(finished.stream().map(fileName).toList());
        assertThat(repository.strays()).isEmpty();
        workload.assertHolds(repository, backup);
    }
}
