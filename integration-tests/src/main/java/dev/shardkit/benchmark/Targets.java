package dev.shardkit.benchmark;

import static dev.shardkit.benchmark.Contest.BACKUP;
import static dev.shardkit.benchmark.Contest.BACKUP_BY_MONGOS;
import static dev.shardkit.benchmark.Contest.DUMP_GZIP;
import static dev.shardkit.benchmark.Contest.DUMP_ZSTD;
import static dev.shardkit.benchmark.Contest.PEER_RESTORE;
import static dev.shardkit.benchmark.Contest.RESTORE;
import static dev.shardkit.benchmark.Target.RATIO;

import java.util.stream.Stream;

/** What shardkit sets out to reach, beside what was measured. */
final class Targets {

    private Targets() {}

    /** Leaves out the targets whose commands did not run. */
    static String table(Results results) {
        return Target.table(targets(results));
    }

    private static Stream<Target> targets(Results results) {
        double bestPeerRestore = results.commands().stream()
                .filter(command -> command.startsWith(PEER_RESTORE))
                .mapToDouble(command -> results.median(command, Measurement::wallSeconds))
                .min()
                .orElse(Double.NaN);
        double clusterCpu = Math.max(
                results.ratio(BACKUP, DUMP_ZSTD, Measurement::clusterCpuSeconds),
                results.ratio(BACKUP, DUMP_GZIP, Measurement::clusterCpuSeconds));
        return Stream.of(
                speed(results, "backup", BACKUP, DUMP_ZSTD, 2),
                speed(results, "backup", BACKUP, DUMP_GZIP, 8),
                new Target(
                        "backup size, to `" + DUMP_GZIP + "`",
                        results.ratio(BACKUP, DUMP_GZIP, Measurement::outputBytes),
                        false,
                        1.1,
                        RATIO),
                new Target("backup's cluster CPU, to the lighter `mongodump`", clusterCpu, false, 1.0 / 3, RATIO),
                speed(results, "`--route mongos`", BACKUP_BY_MONGOS, DUMP_ZSTD, 1),
                new Target(
                        "restore speed, to the best `mongorestore`",
                        bestPeerRestore / results.median(RESTORE, Measurement::wallSeconds),
                        true,
                        2,
                        RATIO),
                Target.memory("resident memory", results.mostResidentBytes()));
    }

    private static Target speed(Results results, String name, String ours, String peer, double bound) {
        return new Target(
                name + " speed, to `" + peer + "`",
                results.ratio(peer, ours, Measurement::wallSeconds),
                true,
                bound,
                RATIO);
    }
}
