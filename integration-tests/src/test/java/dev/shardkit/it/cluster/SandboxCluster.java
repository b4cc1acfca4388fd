package dev.shardkit.it.cluster;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.shardkit.sandbox.Sandbox;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.support.JobListener;
import java.util.List;

/** A test cluster of local processes, which {@link #sandbox} lets a test kill and restart. */
public record SandboxCluster(Sandbox sandbox, MongoClient client) implements TestCluster {
    private static final JobListener PRINT_NOTICES = new JobListener() {
        @Override
        public void notice(String message) {
            System.out.println(message);
        }
    };

    static SandboxCluster start(SandboxSpec spec) {
        Sandbox sandbox = Sandbox.start(spec, PRINT_NOTICES).block();
        return new SandboxCluster(sandbox, MongoClients.create(sandbox.clientSettings(sandbox.uri())));
    }

    @Override
    public String uri() {
        return sandbox.uri();
    }

    @Override
    public List<String> shardNames() {
        return sandbox.shardNames();
    }

    @Override
    public String shardUri(String name) {
        return sandbox.shardUri(name);
    }

    @Override
    public String version() {
        return sandbox.version();
    }

    @Override
    public MongoClient connect(String uri) {
        return MongoClients.create(sandbox.clientSettings(uri));
    }

    @Override
    public void close() {
        try (sandbox) {
            client.close();
        }
    }
}
