package dev.shardkit.benchmark;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import dev.shardkit.sandbox.Sandbox;
import dev.shardkit.sandbox.SandboxServer;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import org.bson.BsonTimestamp;
import org.bson.Document;

/** A sandbox, and what a command that works on it costs. */
final class MeasuredCluster implements AutoCloseable {
    private static final int QUIET_WINDOW_MS = 500;
    private static final double QUIET_CPU_SECONDS = 0.05;
    private static final int MOST_WINDOWS = 120;

    private final Sandbox sandbox;
    private final MongoClient client;

    MeasuredCluster(SandboxSpec spec) {
        sandbox = Objects.requireNonNull(Sandbox.start(spec, Benchmark.PROGRESS).block());
        client = MongoClients.create(sandbox.uri());
    }

    String uri() {
        return sandbox.uri();
    }

    MongoClient client() {
        return client;
    }

    Path folder() {
        return sandbox.folder();
    }

    Measurement measure(List<List<String>> pipeline) throws IOException, InterruptedException {
        settle();
        return measure(pipeline, Pipeline.SELDOM);
    }

    /** Starts at once, so the cluster may be busy. */
    Measurement measureAtOnce(List<String> command) throws IOException, InterruptedException {
        return measure(List.of(command), Pipeline.SELDOM);
    }

    /** As {@link #measureAtOnce}, for a command that starts others. */
    Measurement measureWithChildren(List<String> command) throws IOException, InterruptedException {
        return measure(List.of(command), Pipeline.OFTEN);
    }

    /** Times an admin command, starting at once. */
    Measurement measureOnServers(Document command) {
        double cpuBefore = cpuSeconds();
        long start = System.nanoTime();
        client.getDatabase("admin").runCommand(command);
        return new Measurement((System.nanoTime() - start) / 1e9, 0, cpuSeconds() - cpuBefore, 0, 0);
    }

    private Measurement measure(List<List<String>> pipeline, int samplesPerListing)
            throws IOException, InterruptedException {
        double cpuBefore = cpuSeconds();
        Pipeline.Cost cost = Pipeline.run(pipeline, folder().resolve("command.log"), samplesPerListing);
        return new Measurement(
                cost.wallSeconds(), cost.cpuSeconds(), cpuSeconds() - cpuBefore, cost.residentBytes(), 0);
    }

    /** On every mongod. */
    void setParameter(String name, int value) {
        onEveryMongod(new Document("setParameter", 1).append(name, value));
    }

    void resizeOplog(double megabytes) {
        onEveryMongod(new Document("replSetResizeOplog", 1).append("size", megabytes));
    }

    /** The cluster time of the latest write. */
    BsonTimestamp time() {
        return client.getDatabase("admin")
                .runCommand(new Document("hello", 1))
                .get("operationTime", BsonTimestamp.class);
    }

    /** Fails unless this replica set has the same documents, by the server's own hash, and the same indexes. */
    void requireSameAs(MeasuredCluster source) {
        List<Object> found = fingerprint();
        List<Object> expected = source.fingerprint();
        if (!found.equals(expected)) {
            throw new ShardkitException("The copy is " + found + " and its source " + expected + ".");
        }
    }

    private List<Object> fingerprint() {
        MongoDatabase database = client.getDatabase(DataSet.DATABASE);
        Document hashes = database.runCommand(new Document("dbHash", 1)).get("collections", Document.class);
        return List.of(
                hashes,
                hashes.keySet().stream()
                        .map(name -> database.getCollection(name).listIndexes().into(new HashSet<>()))
                        .toList());
    }

    private void onEveryMongod(Document command) {
        for (SandboxServer server : sandbox.servers()) {
            if (server.role() != SandboxServer.Role.ROUTER) {
                try (MongoClient direct = MongoClients.create(server.uri())) {
                    direct.getDatabase("admin").runCommand(command);
                }
            }
        }
    }

    /** Forces a checkpoint and waits until the servers are idle, so that no run pays for the one before it. */
    void settle() throws InterruptedException {
        client.getDatabase("admin").runCommand(new Document("fsync", 1));
        for (int window = 0; window < MOST_WINDOWS; window++) {
            double before = cpuSeconds();
            Thread.sleep(QUIET_WINDOW_MS);
            if (cpuSeconds() - before <= QUIET_CPU_SECONDS) {
                return;
            }
        }
        Benchmark.PROGRESS.notice("The cluster has not gone quiet, so the next figure may be too high.");
    }

    @Override
    public void close() {
        try (sandbox) {
            client.close();
        }
    }

    private double cpuSeconds() {
        return sandbox.servers().stream()
                .mapToDouble(server -> ProcessHandle.of(server.pid())
                                .flatMap(process -> process.info().totalCpuDuration())
                                .orElseThrow(() -> new IllegalStateException(server + " has died"))
                                .toNanos()
                        / 1e9)
                .sum();
    }
}
