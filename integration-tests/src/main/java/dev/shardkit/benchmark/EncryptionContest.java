package dev.shardkit.benchmark;

import dev.shardkit.sandbox.SandboxSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;

/** The same backups and restores, in turn without and with a passphrase. */
record EncryptionContest(Programs programs, SandboxSpec spec, int rounds) {
    private static final String BACKUP = "shardkit backup";
    private static final String RESTORE = "shardkit restore";
    private static final String ENCRYPTED = " --passphrase-file";
    private static final double MOST = 1.15;

    /** A repository, and the options that open it. */
    private record Side(String suffix, Backups backups, List<String> options) {
        List<List<String>> command(String job, MeasuredCluster cluster, String... more) {
            return List.of(backups.command(
                    job,
                    cluster,
                    Stream.concat(options.stream(), Stream.of(more)).toArray(String[]::new)));
        }
    }

    /** Runs each command twice off the clock, after which the launcher has its start-up archives. */
    void warmUp(MeasuredCluster small) throws IOException, InterruptedException {
        Side encrypted = sides(small).get(1);
        for (int run = 0; run < 2; run++) {
            small.measure(encrypted.command("backup", small));
            small.measure(encrypted.command("restore", small, "--drop"));
        }
    }

    String run(DataSet data, boolean backups, boolean restores) throws IOException, InterruptedException {
        var results = new Results();
        try (var source = new MeasuredCluster(spec)) {
            data.load(source.client());
            List<Side> sides = sides(source);
            // Also for the reason that Contest rehearses its backups.
            for (Side side : sides) {
                source.measure(side.command("backup", source));
            }
            for (int round = 0; backups && round < rounds; round++) {
                for (Side side : inTurn(sides, round)) {
                    PathUtils.delete(side.backups().folder());
                    Measurement cost = source.measure(side.command("backup", source));
                    results.add(
                            BACKUP + side.suffix(),
                            cost.withOutput(side.backups().bytes()));
                }
            }
            for (int round = 0; restores && round < rounds; round++) {
                for (Side side : inTurn(sides, round)) {
                    try (var target = new MeasuredCluster(spec)) {
                        source.settle();
                        results.add(RESTORE + side.suffix(), target.measure(side.command("restore", target)));
                        data.check(target.client());
                    }
                }
            }
        }
        return Report.measurements(data, results) + "\n"
                + Target.table(Stream.of(
                        cost("an encrypted backup's time, to a plain one's", BACKUP, results),
                        cost("an encrypted restore's time, to a plain one's", RESTORE, results),
                        Target.memory("resident memory", results.mostResidentBytes())));
    }

    private static Target cost(String what, String command, Results results) {
        return new Target(
                what, results.ratio(command + ENCRYPTED, command, Measurement::wallSeconds), false, MOST, Target.RATIO);
    }

    /** Neither always goes first. */
    private static List<Side> inTurn(List<Side> sides, int round) {
        return List.of(sides.get(round % 2), sides.get(1 - round % 2));
    }

    private List<Side> sides(MeasuredCluster cluster) throws IOException {
        Path passphrase = Files.writeString(cluster.folder().resolve("passphrase"), "a passphrase for the benchmark\n");
        return List.of(
                new Side("", new Backups(programs, cluster.folder().resolve("plain")), List.of()),
                new Side(
                        ENCRYPTED,
                        new Backups(programs, cluster.folder().resolve("encrypted")),
                        List.of("--passphrase-file", passphrase.toString())));
    }
}
