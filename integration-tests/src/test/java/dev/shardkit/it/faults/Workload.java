package dev.shardkit.it.faults;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.client.MongoClient;
import dev.shardkit.backup.BackupRequest;
import dev.shardkit.bson.Batch;
import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Connection;
import dev.shardkit.it.Cli;
import dev.shardkit.it.Dump;
import dev.shardkit.it.Raw;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.TestCluster;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.StoredBackup;
import dev.shardkit.repository.StoredCollection;
import dev.shardkit.transfer.ReadOptions;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** All that an application and its operators do to a deployment during a backup, and the judge of that backup. */
final class Workload {
    /** A collection that backups exclude. */
    static final String LEFT_OUT = "aside";

    static final Selection SELECTION = Selection.of(List.of("lane_*"), List.of("*." + LEFT_OUT));

    /** The data takes some 8 s at this rate, in about 20 ranges. */
    static final ReadOptions SLOWLY = ReadOptions.DEFAULT.withMaxRate(130_000).withRangeBytes(60_000);

    private final TestCluster cluster;
    private final boolean sharded;
    private final CatalogSteps catalogSteps;
    private final Lane catalog;
    private final List<Lane> lanes;
    private final Random random = new Random(3);
    private final AtomicInteger migrations = new AtomicInteger();

    Workload(TestCluster cluster) {
        this.cluster = cluster;
        sharded = !cluster.shardNames().isEmpty();
        MongoClient client = cluster.client();
        catalogSteps = new CatalogSteps(cluster);
        catalog = new Lane(client, CatalogSteps.DATABASE, Duration.ofMillis(150), catalogSteps);
        lanes = List.of(
                new Lane(client, AccountSteps.DATABASE, Duration.ofMillis(15), new AccountSteps(cluster)),
                new Lane(client, LogSteps.DATABASE, Duration.ofMillis(60), new LogSteps(cluster)),
                catalog);
    }

    BackupRequest request(Object repository, ReadOptions reading) {
        return BackupRequest.of(Connection.to(cluster.uri()), repository.toString())
                .withSelection(SELECTION)
                .withReading(reading);
    }

    <T> T during(Supplier<T> work) {
        try (Repeating accounts = lanes.get(0).start();
                Repeating logs = lanes.get(1).start();
                Repeating ddl = catalog.start();
                Repeating moves = new Repeating(this::migrate)) {
            return work.get();
        }
    }

    /** Becomes true once this share of all the kinds of DDL, and of a few migrations, has happened since the call. */
    Callable<Boolean> happened(double share) {
        int steps = catalog.stepsTaken() + (int) (share * catalogSteps.length());
        int moves = migrations.get() + (sharded ? (int) (share * 4) : 0);
        return () -> catalog.stepsTaken() > steps && migrations.get() >= moves;
    }

    /** Restores a backup elsewhere, and holds the copy against the record of its time. */
    void assertRestores(Folder repository, Manifest backup) {
        TestCluster target = sharded ? Clusters.twoShards() : Clusters.replicaSet();
        try {
            Cli.run("restore", backup.id(), "--repo", repository, "--uri", target.uri())
                    .succeeded();
            for (Lane lane : lanes) {
                Dump copy = Dump.of(target.client(), lane.database());
                List<Dump> states = lane.statesAt(backup.clusterTime());
                if (!states.contains(copy)) {
                    copy.assertSameAs(states.get(0));
                }
            }
            Cli.run("verify", backup.id(), "--repo", repository, "--against", target.uri())
                    .succeeded();
        } finally {
            lanes.forEach(lane -> target.client().getDatabase(lane.database()).drop());
        }
    }

    /** The same for its documents alone, which takes no server. */
    void assertHolds(Folder repository, Manifest backup) {
        for (Lane lane : lanes) {
            Dump stored = stored(repository, backup, lane.database());
            List<Dump> states = lane.statesAt(backup.clusterTime()).stream()
                    .map(Workload::documentsOf)
                    .toList();
            if (!states.contains(stored)) {
                stored.assertSameAs(states.get(0));
            }
        }
    }

    private static Dump stored(Folder repository, Manifest backup, String database) {
        SortedMap<String, Dump.Collection> collections = new TreeMap<>();
        StoredBackup opened = Repository.using(repository.toString(), open -> open.open(backup.id()))
                .block();
        for (StoredCollection each : opened.collections()) {
            if (each.name().database().equals(database)) {
                List<Raw> documents = Repository.using(
                                repository.toString(),
                                open -> open.read(each)
                                        .concatMapIterable(Batch::documents)
                                        .map(Raw::new)
                                        .collectList())
                        .block();
                // An insert is stamped before the delete that makes room for it, and a backup's time can be between
                // them.
                int pushedOut = documents.size() == LogSteps.CAPACITY + 1 ? 1 : 0;
                collections.put(each.name().collection(), only(List.of()));
                collections.put(
                        each.definition().stored().collection(),
                        only(
                                each.definition().capped()
                                        ? documents.subList(pushedOut, documents.size())
                                        : documents.stream().sorted().toList()));
            }
        }
        return new Dump(collections);
    }

    private static Dump documentsOf(Dump dump) {
        SortedMap<String, Dump.Collection> collections = new TreeMap<>(dump.collections());
        collections.replaceAll((name, whole) -> only(whole.documents()));
        return new Dump(collections);
    }

    private static Dump.Collection only(List<Raw> documents) {
        return new Dump.Collection(new Raw(doc()), List.of(), List.of(), documents);
    }

    /** A small range of a ranged key, of a hashed one, or of a time series. */
    private void migrate() {
        LockSupport.parkNanos(Duration.ofMillis(200).toNanos());
        if (!sharded) {
            return;
        }
        switch (random.nextInt(4)) {
            case 0 -> move(AccountSteps.STOCK, "_id", (long) random.nextInt(-8, 8) << 58, 1L << 58);
            case 1 -> move(LogSteps.BUCKETS, "meta", 5L * random.nextInt(LogSteps.SENSORS / 5), 5);
            default -> move(AccountSteps.ACCOUNTS, "branch", random.nextInt(1, AccountSteps.BRANCHES - 1), 1);
        }
        migrations.incrementAndGet();
    }

    private void move(String namespace, String field, long min, long width) {
        Setup.moveAway(cluster.client(), namespace, doc(field, min), doc(field, min + width));
    }
}
