package dev.shardkit.benchmark;

import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;

/** The same backup under the same writes, in turn within the servers' snapshot window and past it. */
record LayeredContest(Programs programs, SandboxSpec spec, int rounds, int shortWindowSeconds) {
    private static final String WINDOW = "minSnapshotHistoryWindowInSeconds";
    private static final int USUAL_WINDOW_SECONDS = 300;
    private static final String SNAPSHOT = "shardkit backup # snapshot";
    private static final String LAYERED = "shardkit backup # layered";

    /** For the writer to make up for lost time, and for the servers to drop the history that they no longer need. */
    private static final int PAUSE_MS = 3000;

    String run(DataSet data, OrderWriter.Pace pace) throws IOException, InterruptedException {
        var results = new Results();
        var rates = new StringBuilder();
        try (var source = new MeasuredCluster(spec)) {
            data.load(source.client());
            Backups backups = Backups.beside(source, programs);
            // Off the clock, for the reason that Contest rehearses its backups.
            backups.full(source);
            try (var writer = new OrderWriter(source.client(), data, pace)) {
                for (int run = 0; run < 2 * rounds; run++) {
                    boolean layered = run % 2 == 1;
                    PathUtils.delete(backups.folder());
                    source.setParameter(WINDOW, layered ? shortWindowSeconds : USUAL_WINDOW_SECONDS);
                    Thread.sleep(PAUSE_MS);
                    long before = writer.acknowledged();
                    Measurement cost = source.measureAtOnce(backups.command("backup", source));
                    rates.append(
                            String.format(Locale.ROOT, " %.0f", (writer.acknowledged() - before) / cost.wallSeconds()));
                    results.add(layered ? LAYERED : SNAPSHOT, cost.withOutput(backups.bytes()));
                    if (backups.latest().layered() != layered) {
                        throw new ShardkitException(
                                "A backup was " + (layered ? "not " : "") + "layered. Try another --size or --window.");
                    }
                }
            }
        }
        return String.join(
                "\n",
                Report.measurements(data, results),
                String.format(
                        Locale.ROOT,
                        "A window of %d s. Writes/s in each run, of %,d offered:%s.%n",
                        shortWindowSeconds,
                        pace.perSecond(),
                        rates),
                Target.table(Stream.of(
                        new Target(
                                "a layered backup's time, to a snapshot's",
                                results.ratio(LAYERED, SNAPSHOT, Measurement::wallSeconds),
                                false,
                                1.5,
                                Target.RATIO),
                        Target.memory("resident memory", results.mostResidentBytes()))));
    }
}
