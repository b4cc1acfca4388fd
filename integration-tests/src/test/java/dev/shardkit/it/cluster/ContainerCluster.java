package dev.shardkit.it.cluster;

import static org.awaitility.Awaitility.await;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.shardkit.sandbox.SandboxSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.bson.Document;
import org.testcontainers.containers.GenericContainer;

/**
 * A deployment of one-member sets in a single container of the official image. Each port has the same number inside
 * and outside, so the addresses that the servers know each other by also work for the tests.
 */
final class ContainerCluster implements TestCluster {
    private final SandboxSpec spec;
    private final GenericContainer<?> container;

    /** The config server follows it, and then the shards. */
    private final int entryPort = ThreadLocalRandom.current().nextInt(28_000, 32_000);

    private MongoClient client;

    private ContainerCluster(SandboxSpec spec) {
        this.spec = spec;
        this.container = new GenericContainer<>("mongo:" + spec.version());
    }

    static ContainerCluster start(SandboxSpec spec) {
        var cluster = new ContainerCluster(spec);
        cluster.launch();
        return cluster;
    }

    @Override
    public String uri() {
        return uri(entryPort) + (spec.topology() == SandboxSpec.Topology.REPLICA_SET ? "?replicaSet=rs0" : "");
    }

    @Override
    public List<String> shardNames() {
        return IntStream.range(0, spec.shards())
                .mapToObj(shard -> "shard" + shard)
                .toList();
    }

    @Override
    public String shardUri(String name) {
        return uri(shardPort(name)) + "?replicaSet=" + name;
    }

    @Override
    public String version() {
        return spec.version();
    }

    @Override
    public MongoClient client() {
        return client;
    }

    @Override
    public MongoClient connect(String uri) {
        return MongoClients.create(uri);
    }

    @Override
    public void close() {
        try (container) {
            client.close();
        }
    }

    private void launch() {
        container.setCommand("sleep", "infinity");
        container.setPortBindings(IntStream.range(entryPort, entryPort + 2 + spec.shards())
                .mapToObj(port -> address(port) + ":" + port)
                .toList());
        container.start();
        switch (spec.topology()) {
            case STANDALONE -> mongod(entryPort, List.of());
            case REPLICA_SET -> replicaSet("rs0", entryPort, "--oplogSize=256");
            case SHARDED -> {
                replicaSet("config", entryPort + 1, "--oplogSize=256", "--configsvr");
                shardNames().forEach(name -> replicaSet(name, shardPort(name), "--oplogSize=256", "--shardsvr"));
                fork(
                        List.of("mongos", "--configdb=config/" + address(entryPort + 1)),
                        entryPort,
                        spec.routerParameters());
            }
        }
        client = connect(uri());
        shardNames()
                .forEach(name -> client.getDatabase("admin")
                        .runCommand(new Document("addShard", name + "/" + address(shardPort(name)))));
    }

    private void replicaSet(String name, int port, String... options) {
        var all = new ArrayList<>(List.of(options));
        all.add("--replSet=" + name);
        mongod(port, all);
        try (MongoClient member = connect(uri(port) + "?directConnection=true")) {
            var admin = member.getDatabase("admin");
            var members = List.of(new Document("_id", 0).append("host", address(port)));
            admin.runCommand(new Document("replSetInitiate", new Document("_id", name).append("members", members)));
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> admin.runCommand(new Document("hello", 1)).getBoolean("isWritablePrimary"));
        }
    }

    private void mongod(int port, List<String> options) {
        exec(List.of("mkdir", "/data/db/" + port));
        var command = new ArrayList<>(
                List.of("mongod", "--dbpath=/data/db/" + port, "--wiredTigerCacheSizeGB=" + spec.cacheGb()));
        command.addAll(options);
        fork(command, port, spec.parameters());
    }

    private void fork(List<String> server, int port, Map<String, String> parameters) {
        var command = new ArrayList<>(server);
        command.addAll(List.of("--fork", "--bind_ip_all", "--port=" + port, "--logpath=/tmp/" + port + ".log"));
        parameters.forEach((name, value) -> command.addAll(List.of("--setParameter", name + "=" + value)));
        exec(command);
    }

    private void exec(List<String> command) {
        try {
            var result = container.execInContainer(command.toArray(String[]::new));
            if (result.getExitCode() != 0) {
                throw new IllegalStateException(command + " failed: " + result.getStdout() + result.getStderr());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    private int shardPort(String name) {
        return entryPort + 2 + shardNames().indexOf(name);
    }

    private static String uri(int port) {
        return "mongodb://" + address(port) + "/";
    }

    private static String address(int port) {
        return "127.0.0.1:" + port;
    }
}
