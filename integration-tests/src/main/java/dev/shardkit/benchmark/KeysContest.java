package dev.shardkit.benchmark;

import com.mongodb.WriteConcern;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import dev.shardkit.sandbox.SandboxSpec;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.bson.BsonTimestamp;
import org.bson.Document;

/**
 * The memory of each command that has to deal with very many changed keys. A twentieth of them are in the first backup
 * and are then updated. The rest are inserted, which costs the server least.
 */
record KeysContest(Programs programs, SandboxSpec spec, int keys) {
    private static final DataSet.Part TINY = new DataSet.Part("tiny", 1, 30, null, List.of(), Documents::tiny);
    private static final int OPLOG_MB = 16_000;

    String run() throws IOException, InterruptedException {
        var results = new Results();
        int old = Math.max(1, keys / 20);
        try (var source = new MeasuredCluster(spec)) {
            source.resizeOplog(OPLOG_MB);
            MongoCollection<Document> tiny =
                    DataSet.collection(source.client(), TINY).withWriteConcern(WriteConcern.W1);
            DataSet.insert(TINY, 0, old, tiny);
            Backups backups = Backups.beside(source, programs);
            backups.full(source);

            // Keeps the first backup as its only one, so that every change has to be recorded and replayed.
            var replayed = new Backups(programs, source.folder().resolve("replayed"));
            PathUtils.copyDirectory(backups.folder(), replayed.folder());

            Benchmark.PROGRESS.notice(String.format(Locale.ROOT, "Changing %,d keys.", keys));
            tiny.updateMany(Filters.empty(), Updates.inc("n", 1));
            DataSet.insert(TINY, old, keys - old, tiny);
            BsonTimestamp end = source.time();

            results.add("shardkit backup --incremental", backups.incremental(source));
            results.add(Contest.VERIFY, source.measure(List.of(backups.verify(source))));
            try (var target = new MeasuredCluster(spec)) {
                results.add(Contest.RESTORE, target.measure(List.of(backups.command("restore", target))));
                target.requireSameAs(source);
            }
            try (var follower = new Follower(replayed, source)) {
                results.add(Follower.FOLLOW, follower.finishAt(end));
            }
            try (var target = new MeasuredCluster(spec)) {
                results.add(ReplayContest.RESTORE_AT, target.measure(List.of(replayed.restoreAt(end, target))));
                target.requireSameAs(source);
            }
        }
        return String.join(
                "\n",
                String.format(Locale.ROOT, "A replica set of one member, and %,d changed keys. ", keys)
                        + Report.measurements(results),
                Target.table(Stream.of(Target.memory("resident memory", results.mostResidentBytes()))));
    }
}
