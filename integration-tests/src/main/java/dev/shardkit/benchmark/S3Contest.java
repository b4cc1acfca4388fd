package dev.shardkit.benchmark;

import dev.shardkit.sandbox.SandboxSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import software.amazon.awssdk.services.s3.model.S3Object;

/** Backups into an S3 server on the same cores. The peer's client gets the better of two part sizes. */
final class S3Contest {
    private static final String CLIENT_VERSION = "2.3.0";
    private static final String BACKUP = Contest.BACKUP + " --repo s3://...";
    private static final String VERIFY = "shardkit verify --repo s3://...";
    private static final String PEER = Contest.DUMP_ZSTD + " | s5cmd pipe";
    private static final String PEER_SMALL_PARTS = PEER + " --part-size 8";

    private final Programs programs;
    private final MeasuredCluster source;
    private final S3Server store;
    private final String bucket;
    private final Results results = new Results();
    private final Map<String, List<Double>> storeCpu = new HashMap<>();

    private S3Contest(Programs programs, MeasuredCluster source, S3Server store) {
        this.programs = programs;
        this.source = source;
        this.store = store;
        this.bucket = store.newBucket();
    }

    static String run(Programs programs, SandboxSpec spec, DataSet data, int rounds)
            throws IOException, InterruptedException {
        String client = Programs.installed("s5cmd", "s5cmd", CLIENT_VERSION);
        try (var source = new MeasuredCluster(spec);
                var store = S3Server.start(source.folder())) {
            data.load(source.client());
            return new S3Contest(programs, source, store).run(client, data, rounds);
        }
    }

    private String run(String client, DataSet data, int rounds) throws IOException, InterruptedException {
        // The launcher makes its start-up archives in the second run.
        for (int run = 0; run < 2; run++) {
            source.measure(shardkit("backup", "--uri", source.uri()));
        }
        for (int round = 0; round < rounds; round++) {
            backup(PEER, peer(client));
            backup(PEER_SMALL_PARTS, peer(client, "--part-size", "8"));
            backup(BACKUP, shardkit("backup", "--uri", source.uri()));
        }
        results.add(VERIFY, source.measure(shardkit("verify", "--against", source.uri())));
        double speed = Math.min(
                results.ratio(PEER, BACKUP, Measurement::wallSeconds),
                results.ratio(PEER_SMALL_PARTS, BACKUP, Measurement::wallSeconds));
        return String.join(
                "\n",
                Report.measurements(data, results),
                String.format(
                        Locale.ROOT,
                        "MinIO %s took %.1f s of CPU for shardkit, and %.1f s for the peer.%n",
                        S3Server.VERSION,
                        storeCpu(BACKUP),
                        storeCpu(PEER)),
                Target.table(Stream.of(
                        new Target("backup speed, to the faster pipeline", speed, true, 2, Target.RATIO),
                        Target.memory("resident memory", results.mostResidentBytes()))));
    }

    /** After a run off the clock, for the reason that {@link Contest} gives. */
    private void backup(String label, List<List<String>> pipeline) throws IOException, InterruptedException {
        emptyBucket();
        source.measure(pipeline);
        emptyBucket();
        source.settle();
        double before = store.cpuSeconds();
        Measurement cost = source.measure(pipeline);
        storeCpu.computeIfAbsent(label, first -> new ArrayList<>()).add(store.cpuSeconds() - before);
        results.add(
                label,
                cost.withOutput(
                        store.objects(bucket).stream().mapToLong(S3Object::size).sum()));
    }

    private double storeCpu(String label) {
        return Results.median(storeCpu.getOrDefault(label, List.of()).stream().mapToDouble(Double::doubleValue));
    }

    private void emptyBucket() {
        for (S3Object object : store.objects(bucket)) {
            store.client().deleteObject(delete -> delete.bucket(bucket).key(object.key()));
        }
    }

    private List<List<String>> shardkit(String... arguments) {
        return List.of(withKeys(
                Stream.of(List.of(programs.shardkit()), List.of(arguments), List.of("--repo", "s3://" + bucket))));
    }

    private List<List<String>> peer(String client, String... options) {
        return List.of(
                List.of(programs.mongodump(), "--uri=" + source.uri(), "--db=" + DataSet.DATABASE, "--archive"),
                List.of(programs.zstd(), "-1", "-T0"),
                withKeys(Stream.of(
                        List.of(client, "--endpoint-url", store.endpoint(), "pipe"),
                        List.of(options),
                        List.of("s3://" + bucket + "/dump.zst"))));
    }

    private List<String> withKeys(Stream<List<String>> words) {
        List<String> command = new ArrayList<>(List.of("env"));
        System.getenv().keySet().stream()
                .filter(name -> name.startsWith("AWS_"))
                .forEach(name -> command.addAll(List.of("-u", name)));
        store.variables().forEach((name, value) -> command.add(name + "=" + value));
        words.forEach(command::addAll);
        return command;
    }
}
