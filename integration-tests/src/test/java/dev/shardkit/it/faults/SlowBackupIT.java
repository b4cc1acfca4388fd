package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.fill;
import static dev.shardkit.it.faults.Setup.rows;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.CreateCollectionOptions;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.Indexes;
import com.mongodb.client.model.Updates;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.TestCluster;
import dev.shardkit.repository.Manifest;
import dev.shardkit.transfer.ReadOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.bson.BsonTimestamp;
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
    @Tag(Clusters.SIDE_PATH)
    void aHotCappedCollectionRestoresAsItWasAtTheBackupsTime() {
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
        List<BsonTimestamp> insertedBy = new CopyOnWriteArrayList<>();
        BsonTimestamp time;

        try (Repeating writer = new Repeating(() -> {
            log.insertOne(new Document("_id", next.getAndIncrement()));
            insertedBy.add(Setup.clusterTime(client));
        })) {
            writer.awaitNext();
            time = backup(ReadOptions.DEFAULT).result().clusterTime();
        }
        Job.replace(cluster.uri(), folder).result();

        List<Integer> ids = log.find().map(entry -> entry.getInteger("_id")).into(new ArrayList<>());
        assertThat(ids)
                .isEqualTo(IntStream.range(ids.get(0), ids.get(0) + ids.size())
                        .boxed()
                        .toList());
        // The server stamps an insert before the delete that makes room for it, and a read can fall between the two.
        assertThat(ids.size()).isBetween(capacity, capacity + 1);
        int ended =
                (int) insertedBy.stream().filter(by -> by.compareTo(time) <= 0).count();
        assertThat(ids.get(ids.size() - 1))
                .as("the newest, at the backup's time")
                .isBetween(capacity + ended - 1, capacity + ended);
    }

    private Job<Manifest> backup(ReadOptions reading) {
        return Job.backup(cluster.uri(), folder, "slow", reading);
    }
}
