package dev.shardkit.benchmark;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.DeleteOneModel;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.InsertOneModel;
import com.mongodb.client.model.UpdateOneModel;
import com.mongodb.client.model.Updates;
import com.mongodb.client.model.WriteModel;
import dev.shardkit.sandbox.SandboxSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.bson.conversions.Bson;

/**
 * Both tools restore the same orders and the same later changes, each time onto a new replica set. Both also restore
 * the orders alone, which shows what the changes add.
 */
record ReplayContest(Programs programs, SandboxSpec spec, int rounds) {
    static final String RESTORE_AT = "shardkit restore --at";
    private static final String PEER_REPLAY = "mongorestore --oplogReplay";
    private static final int BATCH = 1000;
    private static final int OPLOG_MB = 8000;

    String run(DataSet data, int changes) throws IOException, InterruptedException {
        var results = new Results();
        try (var source = new MeasuredCluster(spec)) {
            source.resizeOplog(OPLOG_MB);
            data.load(source.client());
            Backups backups = Backups.beside(source, programs);
            Path dump = source.folder().resolve("dump");
            backups.full(source);
            mongodump(source, "--db=" + DataSet.DATABASE, "--out=" + dump);

            BsonTimestamp start = source.time();
            BsonTimestamp end;
            try (var follower = new Follower(backups, source)) {
                change(DataSet.collection(source.client(), DataSet.ORDERS), data.count(DataSet.ORDERS), changes);
                end = source.time();
                results.add(Follower.FOLLOW, follower.finishAt(end));
            }
            Path oplog = dumpOplog(source, start, end);

            for (int round = 0; round < rounds; round++) {
                try (var target = new MeasuredCluster(spec)) {
                    results.add(Contest.RESTORE, target.measure(List.of(backups.command("restore", target))));
                    data.check(target.client());
                }
                try (var target = new MeasuredCluster(spec)) {
                    results.add(RESTORE_AT, target.measure(List.of(backups.restoreAt(end, target))));
                    target.requireSameAs(source);
                }
                try (var target = new MeasuredCluster(spec)) {
                    results.add(Contest.PEER_RESTORE, mongorestore(target, dump));
                    data.check(target.client());
                }
                try (var target = new MeasuredCluster(spec)) {
                    results.add(PEER_REPLAY, mongorestore(target, dump, "--oplogReplay", "--oplogFile=" + oplog));
                    target.requireSameAs(source);
                }
            }
        }
        return String.join(
                "\n",
                String.format(
                                Locale.ROOT,
                                "A replica set of one member, %,d orders and %,d changes. ",
                                data.documents(),
                                changes)
                        + Report.measurements(results),
                Target.table(Stream.of(
                        new Target(
                                "replay speed, to `" + PEER_REPLAY + "`",
                                results.ratio(PEER_REPLAY, RESTORE_AT, Measurement::wallSeconds),
                                true,
                                3,
                                Target.RATIO),
                        Target.memory("resident memory", results.mostResidentBytes()))));
    }

    /** Of ten changes, three insert an order, one deletes one, and six update one of those that exist just then. */
    private static void change(MongoCollection<Document> orders, int count, int changes) {
        var random = new SplittableRandom(changes);
        List<Integer> live = new ArrayList<>(IntStream.range(0, count).boxed().toList());
        List<WriteModel<Document>> batch = new ArrayList<>();
        for (int change = 0; change < changes; change++) {
            int kind = change % 10;
            int chosen = random.nextInt(live.size());
            if (kind < 3) {
                live.add(count + change);
                batch.add(new InsertOneModel<>(DataSet.ORDERS.document(count + change)));
            } else if (kind == 3) {
                Collections.swap(live, chosen, live.size() - 1);
                batch.add(new DeleteOneModel<>(order(live.remove(live.size() - 1))));
            } else {
                batch.add(new UpdateOneModel<>(
                        order(live.get(chosen)),
                        Updates.combine(
                                Updates.inc("revision", 1),
                                Updates.inc("items.0.quantity", 1),
                                Updates.set("shipping.tracking", "1Z" + change))));
            }
            if (batch.size() == BATCH || change == changes - 1) {
                send(orders, batch);
            }
        }
    }

    /** Sorted by kind, since the driver sends a command for each run of writes of one kind. */
    private static void send(MongoCollection<Document> orders, List<WriteModel<Document>> batch) {
        List<Class<?>> kinds = List.of(InsertOneModel.class, UpdateOneModel.class, DeleteOneModel.class);
        batch.sort(Comparator.comparingInt(write -> kinds.indexOf(write.getClass())));
        orders.bulkWrite(batch);
        batch.clear();
    }

    private static Bson order(int number) {
        return Filters.eq(DataSet.ORDERS.document(number).get("_id"));
    }

    private Path dumpOplog(MeasuredCluster source, BsonTimestamp start, BsonTimestamp end)
            throws IOException, InterruptedException {
        Path out = source.folder().resolve("oplog");
        Bson changes = Filters.and(
                Filters.gt("ts", start),
                Filters.lte("ts", end),
                Filters.eq("ns", DataSet.DATABASE + "." + DataSet.ORDERS.name()));
        mongodump(
                source,
                "--db=local",
                "--collection=oplog.rs",
                "--query=" + changes.toBsonDocument().toJson(),
                "--out=" + out);
        return out.resolve("local/oplog.rs.bson");
    }

    private void mongodump(MeasuredCluster source, String... options) throws IOException, InterruptedException {
        source.measure(List.of(
                Stream.concat(Stream.of(programs.mongodump(), "--uri=" + source.uri()), Stream.of(options))
                        .toList()));
    }

    /** With {@code w: 1}, so that no change waits for the journal. */
    private Measurement mongorestore(MeasuredCluster target, Path dump, String... options)
            throws IOException, InterruptedException {
        return target.measure(List.of(Stream.concat(
                        Stream.of(
                                programs.mongorestore(),
                                "--uri=" + target.uri(),
                                "--dir=" + dump,
                                "--writeConcern={w:1}"),
                        Stream.of(options))
                .toList()));
    }
}
