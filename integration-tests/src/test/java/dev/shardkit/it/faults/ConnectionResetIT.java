package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.fill;
import static dev.shardkit.it.faults.Setup.rows;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import com.mongodb.client.model.Filters;
import dev.shardkit.cluster.Route;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.SandboxCluster;
import dev.shardkit.repository.Manifest;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.transfer.ReadOptions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Map;
import java.util.stream.Collectors;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A connection that breaks in mid-scan costs one range. */
@Tag(Clusters.SIDE_PATH)
class ConnectionResetIT {
    private static final int ROWS = 2000;
    private static final int RANGE_BYTES = 250_000;

    @ParameterizedTest
    @EnumSource(names = {"DIRECT", "MONGOS"})
    void onlyTheRangeThatWasCutOffIsReadAgain(Route route, @TempDir Path folder) {
        try (SandboxCluster cluster = Clusters.startPrivate(SandboxSpec.sharded(1));
                MongoClient shard = cluster.connect(cluster.shardUri("shard0"))) {
            fill(cluster.client(), "reset.rows", ROWS, "old");
            shard.getDatabase("reset").runCommand(new Document("profile", 2));
            ReadOptions reading = ReadOptions.DEFAULT
                    .withRoute(route)
                    .withRangeBytes(RANGE_BYTES)
                    .withMaxRate(1_000_000)
                    .withParallel(1);
            String backup;

            try (Job<Manifest> job = Job.backup(cluster.uri(), folder, "reset", reading)) {
                job.awaitBytes(2 * RANGE_BYTES);
                try (FailPoint reset = new FailPoint(
                        cluster,
                        route == Route.DIRECT ? cluster.shardUri("shard0") : cluster.uri(),
                        "failCommand",
                        "{times: 1}",
                        "{failCommands: ['getMore'], closeConnection: true, appName: 'shardkit'}")) {
                    reset.awaitEntered();
                    backup = job.result().id();
                }
            }

            Map<String, Long> readsOfRange = Setup.collection(shard, "reset.system.profile")
                    .find(Filters.and(Filters.eq("command.find", "rows"), Filters.exists("command.batchSize")))
                    .into(new ArrayList<>())
                    .stream()
                    .map(entry -> entry.get("command", Document.class))
                    .collect(Collectors.groupingBy(
                            find -> find.get("$_startAt") + " " + find.get("min"), Collectors.counting()));
            assertThat(readsOfRange).hasSizeBetween(7, 9);
            assertThat(readsOfRange.values().stream().filter(reads -> reads > 1))
                    .containsExactly(2L);
            assertThat(new Folder(folder).documents(backup, "reset.rows"))
                    .isEqualTo(rows(cluster.client(), "reset.rows"));
            assertThat(new Folder(folder).strays()).isEmpty();
        }
    }
}
