package dev.shardkit.benchmark;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.bson.Document;

/**
 * Incremental backups of the data set and of a quarter of it, after the same numbers of changes. If time follows the
 * changes and not the data, the two tables agree.
 */
record IncrementalContest(Programs programs, SandboxSpec spec, int rounds) {
    private static final int IDS_PER_UPDATE = 2000;

    String run(int megabytes) throws IOException, InterruptedException {
        DataSet whole = new DataSet(megabytes);
        DataSet quarter = new DataSet(Math.max(1, megabytes / 4));
        Results large = measure(whole, 0, 0.25, 1);
        Results small = measure(quarter, 0, 1, 4);
        double size = 100 * large.ratio(label(1), Contest.BACKUP, Measurement::outputBytes);
        return String.join(
                "\n",
                Report.measurements(whole, large),
                Report.measurements(quarter, small),
                Target.table(Stream.of(
                        new Target("size with 1% changed, to the full backup", size, false, 3, "%.2f%%"),
                        Target.memory(
                                "resident memory", Math.max(large.mostResidentBytes(), small.mostResidentBytes())))));
    }

    private Results measure(DataSet data, double... percentages) throws IOException, InterruptedException {
        var results = new Results();
        var random = new SplittableRandom(data.megabytes());
        try (var source = new MeasuredCluster(spec)) {
            data.load(source.client());
            Backups backups = Backups.beside(source, programs);
            results.add(Contest.BACKUP, backups.full(source));
            for (int round = 0; round < rounds; round++) {
                for (double percent : percentages) {
                    for (DataSet.Part part : data.parts()) {
                        update(
                                DataSet.collection(source.client(), part),
                                sample(part, data.count(part), percent, random));
                    }
                    results.add(label(percent), backups.incremental(source));
                }
            }
            results.add(Contest.VERIFY, source.measure(List.of(backups.verify(source))));
        }
        return results;
    }

    private static List<Object> sample(DataSet.Part part, int count, double percent, SplittableRandom random) {
        return random.ints(0, count)
                .distinct()
                .limit(Math.round(count * percent / 100))
                .mapToObj(number -> part.document(number).get("_id"))
                .toList();
    }

    private static void update(MongoCollection<Document> collection, List<Object> ids) {
        for (int from = 0; from < ids.size(); from += IDS_PER_UPDATE) {
            List<Object> some = ids.subList(from, Math.min(ids.size(), from + IDS_PER_UPDATE));
            long changed = collection
                    .updateMany(Filters.in("_id", some), Updates.inc("revision", 1))
                    .getModifiedCount();
            if (changed != some.size()) {
                throw new ShardkitException("An update changed " + changed + " documents, not " + some.size() + ".");
            }
        }
    }

    private static String label(double percent) {
        return String.format(Locale.ROOT, "shardkit backup --incremental # %.2f%% changed", percent);
    }
}
