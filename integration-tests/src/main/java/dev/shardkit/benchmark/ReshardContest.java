package dev.shardkit.benchmark;

import com.mongodb.client.MongoCollection;
import dev.shardkit.benchmark.OrderWriter.Pace;
import dev.shardkit.cluster.Route;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.bson.Document;

/** Reshards the orders under writes. Each timed run gets a newly loaded cluster, so that all start alike. */
record ReshardContest(Programs programs, SandboxSpec spec, ShardKey key, Route route) {
    static final String RESHARD = "shardkit reshard start";
    static final String NATIVE = "reshardCollection";

    private static final String ORDERS = DataSet.DATABASE + "." + DataSet.ORDERS.name();
    private static final ShardKey FIRST_KEY = ShardKey.parse(DataSet.ORDERS.hashedKey() + ": hashed");

    private interface Command {
        Measurement run(MeasuredCluster cluster) throws IOException, InterruptedException;
    }

    List<ReshardRun> besideNative(DataSet data, int rounds, boolean withShardkit)
            throws IOException, InterruptedException {
        List<ReshardRun> runs = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            if (withShardkit) {
                runs.add(onNewCluster(RESHARD, data, Pace.STEADY, shardkit(key)));
            }
            runs.add(onNewCluster(NATIVE, data, Pace.STEADY, this::natively));
        }
        return runs;
    }

    /** To the new key and back, again and again, on one cluster. */
    List<ReshardRun> cutovers(DataSet data, int count) throws IOException, InterruptedException {
        List<ReshardRun> runs = new ArrayList<>();
        try (var cluster = new MeasuredCluster(spec)) {
            data.load(cluster.client());
            for (int run = 0; run < count; run++) {
                ShardKey next = run % 2 == 0 ? key : FIRST_KEY;
                runs.add(underWrites(RESHARD, cluster, data, Pace.STEADY, shardkit(next)));
                check(cluster, data.count(DataSet.ORDERS), next);
            }
        }
        return runs;
    }

    ReshardRun underHeavyWrites(DataSet data, Pace pace) throws IOException, InterruptedException {
        return onNewCluster(RESHARD, data, pace, shardkit(key));
    }

    private ReshardRun onNewCluster(String label, DataSet data, Pace pace, Command command)
            throws IOException, InterruptedException {
        try (var cluster = new MeasuredCluster(spec.withParameter("reshardingMinimumOperationDurationMillis", 0)
                .withParameter("reshardingDelayBeforeRemainingOperationTimeQueryMillis", 0))) {
            data.load(cluster.client());
            ReshardRun run = underWrites(label, cluster, data, pace, command);
            check(cluster, data.count(DataSet.ORDERS) + run.writes().inserted(), key);
            return run;
        }
    }

    private static ReshardRun underWrites(
            String label, MeasuredCluster cluster, DataSet data, Pace pace, Command command)
            throws IOException, InterruptedException {
        cluster.settle();
        try (var writer = new OrderWriter(cluster.client(), data, pace)) {
            Measurement cost = command.run(cluster);
            OrderWriter.Outcome writes = writer.finish();
            Benchmark.PROGRESS.notice(String.format(
                    Locale.ROOT,
                    "%7.2f s  %s: %.0f writes/s, the longest %.2f s, %d lost",
                    cost.wallSeconds(),
                    label,
                    writes.perSecond(),
                    writes.longestWriteSeconds(),
                    writes.lost()));
            return new ReshardRun(label, cost, writes);
        }
    }

    private Command shardkit(ShardKey to) {
        return cluster -> {
            var command = new ArrayList<>(List.of(
                    programs.shardkit(), "reshard", "start", ORDERS, "--uri", cluster.uri(), "--key", to.toString()));
            command.addAll(List.of("--route", route.name().toLowerCase(Locale.ROOT)));
            return cluster.measureWithChildren(command);
        };
    }

    private Measurement natively(MeasuredCluster cluster) {
        return cluster.measureOnServers(new Document("reshardCollection", ORDERS).append("key", key.pattern()));
    }

    /** A run that did less has no time worth showing. */
    private static void check(MeasuredCluster cluster, int count, ShardKey key) {
        MongoCollection<Document> orders = DataSet.collection(cluster.client(), DataSet.ORDERS);
        List<Document> indexes = orders.listIndexes()
                .map(index -> index.get("key", Document.class))
                .into(new ArrayList<>());
        long keyed = cluster.client()
                .getDatabase("config")
                .getCollection("collections")
                .countDocuments(new Document("_id", ORDERS).append("key", key.pattern()));
        if (keyed != 1
                || orders.countDocuments() != count
                || !DataSet.ORDERS.indexes().stream().map(Document::parse).allMatch(indexes::contains)) {
            throw new ShardkitException(ORDERS + " lacks documents, indexes or the key " + key + ".");
        }
    }
}
