package dev.shardkit.benchmark;

import dev.shardkit.sandbox.SandboxSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.commons.io.file.PathUtils;

/** The timed commands. They take turns within each round, so that a machine that drifts favours none. */
record Contest(
        Programs programs, DataSet data, MeasuredCluster source, int rounds, boolean withShardkit, Results results) {
    static final String BACKUP = "shardkit backup";
    static final String BACKUP_BY_MONGOS = "shardkit backup --route mongos";
    static final String DUMP_ZSTD = "mongodump --archive | zstd -1 -T0";
    static final String DUMP_GZIP = "mongodump --gzip";
    static final String RESTORE = "shardkit restore";
    static final String RESTORE_DIRECT = "shardkit restore --route direct";
    static final String PEER_RESTORE = "mongorestore";
    static final String VERIFY = "shardkit verify --against";

    Contest(Programs programs, DataSet data, MeasuredCluster source, int rounds, boolean withShardkit) {
        this(programs, data, source, rounds, withShardkit, new Results());
    }

    /** Runs each command twice off the clock, after which the launcher has its start-up archives, as in daily use. */
    void warmUp() throws IOException, InterruptedException {
        for (int run = 0; run < 2; run++) {
            source.measure(List.of(shardkitBackup(Path.of(repository()))));
            source.measure(List.of(shardkitRestore(repository(), source, "--drop")));
            source.measure(List.of(shardkitVerify()));
        }
    }

    void backups() throws IOException, InterruptedException {
        Path out = source.folder().resolve("output");
        for (int round = 0; round < rounds; round++) {
            if (withShardkit) {
                rehearsedBackup(BACKUP, out, List.of(shardkitBackup(out)));
                rehearsedBackup(BACKUP_BY_MONGOS, out, List.of(shardkitBackup(out, "--route", "mongos")));
            }
            rehearsedBackup(
                    DUMP_ZSTD,
                    out,
                    List.of(mongodump("--archive"), List.of(programs.zstd(), "-1", "-T0", "-o", out.toString())));
            backup(DUMP_GZIP, out, List.of(mongodump("--gzip", "--out=" + out)));
        }
    }

    /**
     * Each run gets a new cluster. mongorestore gets every advantage: an uncompressed dump, collections that were
     * sharded off the clock, and the setting that was fastest in the first round.
     */
    void restores(SandboxSpec targetSpec, List<Integer> workerCounts) throws IOException, InterruptedException {
        Path dump = source.folder().resolve("dump");
        source.measure(List.of(mongodump("--out=" + dump)));
        var settings = new ArrayList<List<String>>();
        for (int workers : workerCounts) {
            settings.add(List.of("--numInsertionWorkersPerCollection=" + workers));
            settings.add(List.of("--numInsertionWorkersPerCollection=" + workers, "--writeConcern={w:1}"));
        }
        for (int round = 0; round < rounds; round++) {
            if (withShardkit) {
                shardkitRestore(RESTORE, targetSpec);
                shardkitRestore(RESTORE_DIRECT, targetSpec, "--route", "direct");
            }
            for (List<String> setting : settings) {
                peerRestore(targetSpec, dump, setting);
            }
            settings.sort(
                    Comparator.comparingDouble(setting -> results.median(label(setting), Measurement::wallSeconds)));
            settings.subList(1, settings.size()).clear();
        }
    }

    void verifications() throws IOException, InterruptedException {
        List<String> verify = shardkitVerify();
        for (int round = 0; round < rounds; round++) {
            results.add(VERIFY, source.measure(List.of(verify)));
        }
    }

    /**
     * A virtual machine may hand idle memory back to its host, and the first command to need it again pays seconds for
     * that. After a run of its own off the clock, no short command depends on its place in the round.
     */
    private void rehearsedBackup(String label, Path out, List<List<String>> pipeline)
            throws IOException, InterruptedException {
        source.measure(pipeline);
        PathUtils.delete(out);
        backup(label, out, pipeline);
    }

    private void backup(String label, Path out, List<List<String>> pipeline) throws IOException, InterruptedException {
        results.add(label, source.measure(pipeline).withOutput(PathUtils.sizeOf(out)));
        PathUtils.delete(out);
    }

    private void shardkitRestore(String label, SandboxSpec targetSpec, String... options)
            throws IOException, InterruptedException {
        String repository = repository();
        try (var target = new MeasuredCluster(targetSpec)) {
            restore(label, target, shardkitRestore(repository, target, options));
        }
    }

    private List<String> shardkitRestore(String repository, MeasuredCluster target, String... options) {
        return new Backups(programs, Path.of(repository)).command("restore", target, options);
    }

    private void peerRestore(SandboxSpec targetSpec, Path dump, List<String> setting)
            throws IOException, InterruptedException {
        try (var target = new MeasuredCluster(targetSpec)) {
            data.createCollections(target.client());
            var command = new ArrayList<>(List.of(programs.mongorestore(), "--uri=" + target.uri(), "--dir=" + dump));
            command.addAll(setting);
            restore(label(setting), target, command);
        }
    }

    private void restore(String label, MeasuredCluster target, List<String> command)
            throws IOException, InterruptedException {
        source.settle();
        Measurement measurement = target.measure(List.of(command));
        data.check(target.client());
        results.add(label, measurement);
    }

    /** A backup of the source, made on first use. */
    private String repository() throws IOException, InterruptedException {
        Path repository = source.folder().resolve("repository");
        if (!Files.exists(repository)) {
            source.measure(List.of(shardkitBackup(repository)));
        }
        return repository.toString();
    }

    private List<String> shardkitBackup(Path repository, String... options) {
        return new Backups(programs, repository).command("backup", source, options);
    }

    private List<String> shardkitVerify() throws IOException, InterruptedException {
        return new Backups(programs, Path.of(repository())).verify(source);
    }

    private List<String> mongodump(String... options) {
        var command =
                new ArrayList<>(List.of(programs.mongodump(), "--uri=" + source.uri(), "--db=" + DataSet.DATABASE));
        command.addAll(List.of(options));
        return command;
    }

    private static String label(List<String> setting) {
        return PEER_RESTORE + " " + String.join(" ", setting);
    }
}
