package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.admin;
import static dev.shardkit.it.faults.Setup.fill;
import static dev.shardkit.it.faults.Setup.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.CreateCollectionOptions;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.Indexes;
import com.mongodb.client.model.Updates;
import dev.shardkit.cluster.Route;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.SandboxCluster;
import dev.shardkit.it.cluster.TestCluster;
import dev.shardkit.repository.Manifest;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.transfer.ReadOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What can happen because a backup takes time. */
class SlowBackupIT {
    private final TestCluster cluster = Clusters.replicaSet();
    private final MongoClient client = cluster.client();

    @TempDir
    Path folder;

    @AfterEach
    void dropDatabase() {
        client.getDatabase("slow").drop();
    }

    @Test
    void theRateIsKeptToOverAllCollectionsAndRanges() {
        fill(client, "slow.one", 1000, "old");
        fill(client, "slow.two", 1000, "old");
        long started = System.nanoTime();

        Manifest backup = backup(ReadOptions.DEFAULT.withMaxRate(1_000_000).withRangeBytes(250_000))
                .result();

        assertThat(backup.tally().documents()).isEqualTo(2000);
        assertThat(Duration.ofNanos(System.nanoTime() - started))
                .isGreaterThan(Duration.ofMillis(backup.tally().bytes() / 1000));
    }

    @Test
    void aUniqueValueThatMovesToADocumentNotYetReadRestores() {
        fill(client, "slow.seats", 1000, "old");
        MongoCollection<Document> seats = Setup.collection(client, "slow.seats");
        seats.createIndex(
                Indexes.ascending("holder"), new IndexOptions().unique(true).sparse(true));
        seats.updateOne(Filters.eq(0), Updates.set("holder", "ann"));
        List<RawBsonDocument> before = rows(client, "slow.seats");

        try (Job<Manifest> backup = backup(ReadOptions.DEFAULT.withMaxRate(500_000))) {
            backup.awaitBytes(1);
            seats.updateOne(Filters.eq(0), Updates.unset("holder"));
            seats.updateOne(Filters.eq(999), Updates.set("holder", "ann"));
            backup.result();
        }
        Job.replace(cluster.uri(), folder).result();

        assertThat(rows(client, "slow.seats")).isEqualTo(before);
    }

    @Test
    @Tag(Clusters.MAIN_PATH)
    void aHotCappedCollectionRestoresInOrderAndWithoutGaps() {
        int capacity = 6000;
        client.getDatabase("slow")
                .createCollection(
                        "log",
                        new CreateCollectionOptions()
                                .capped(true)
                                .sizeInBytes(100 << 20)
                                .maxDocuments(capacity));
        fill(client, "slow.log", capacity, "old");
        MongoCollection<Document> log = Setup.collection(client, "slow.log");
        AtomicInteger next = new AtomicInteger(capacity);

        try (Repeating writer = new Repeating(() -> log.insertOne(new Document("_id", next.getAndIncrement())))) {
            writer.awaitNext();
            backup(ReadOptions.DEFAULT).result();
        }
        Job.replace(cluster.uri(), folder).result();

        List<Integer> ids = log.find().map(entry -> entry.getInteger("_id")).into(new ArrayList<>());
        assertThat(ids)
                .isEqualTo(IntStream.range(ids.get(0), ids.get(0) + ids.size())
                        .boxed()
                        .toList());
        // The server stamps an insert before the delete that makes room for it, and a read can fall between the two.
        assertThat(ids.size()).isLessThanOrEqualTo(capacity + 1);
        assertThat(ids.get(ids.size() - 1)).isGreaterThanOrEqualTo(capacity);
        if (cluster.version().startsWith("7.")) {
            // With no snapshot, the oldest can be pushed out between the look at the newest and the scan.
            assertThat(ids.get(0))
                    .as("the oldest, against that after the backup")
                    .isLessThanOrEqualTo(next.get() - capacity);
        } else {
            assertThat(ids.size()).isGreaterThanOrEqualTo(capacity);
        }
    }

    @Test
    void outlastingTheSnapshotWindowFailsClearlyAndLeavesNothing() {
        try (SandboxCluster brief = Clusters.startPrivate(SandboxSpec.sharded(1))) {
            fill(brief.client(), "slow.rows", 3000, "old");
            ReadOptions crawling = ReadOptions.DEFAULT.withMaxRate(30_000);
            try (Job<Manifest> direct = Job.backup(brief.uri(), folder, "slow", crawling.withRoute(Route.DIRECT));
                    Job<Manifest> routed = Job.backup(brief.uri(), folder, "slow", crawling.withRoute(Route.MONGOS));
                    MongoClient shard = brief.connect(brief.shardUri("shard0"));
                    Repeating clock = new Repeating(() ->
                            Setup.collection(brief.client(), "other.ticks").insertOne(new Document()))) {
                direct.awaitBytes(1);
                routed.awaitBytes(1);
                admin(shard, "{setParameter: 1, minSnapshotHistoryWindowInSeconds: 1}");

                for (Job<Manifest> backup : List.of(direct, routed)) {
                    assertThatThrownBy(backup::result)
                            .isInstanceOf(ShardkitException.class)
                            .hasMessageContainingAll("outlasted", "minSnapshotHistoryWindowInSeconds");
                }
            }
        }
        assertThat(new Folder(folder).backups()).isEmpty();
        assertThat(new Folder(folder).strays()).isEmpty();
    }

    private Job<Manifest> backup(ReadOptions reading) {
        return Job.backup(cluster.uri(), folder, "slow", reading);
    }
}
