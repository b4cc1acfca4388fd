package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.admin;
import static dev.shardkit.it.faults.Setup.eventually;

import com.mongodb.MongoExecutionTimeoutException;
import com.mongodb.client.MongoClient;
import dev.shardkit.it.cluster.TestCluster;

/** A fail point of one server, which is on until it is closed. */
final class FailPoint implements AutoCloseable {
    private final MongoClient server;
    private final String name;
    private final long enteredBefore;
    private boolean closed;

    /** @param mode JSON, as is {@code data} */
    FailPoint(TestCluster cluster, String uri, String name, String mode, String data) {
        this.server = cluster.connect(uri);
        this.name = name;
        this.enteredBefore = admin(server, "{configureFailPoint: '%s', mode: %s, data: %s}", name, mode, data)
                .get("count", Number.class)
                .longValue();
    }

    static FailPoint always(TestCluster cluster, String uri, String name) {
        return new FailPoint(cluster, uri, name, "'alwaysOn'", "{}");
    }

    boolean entered() {
        try {
            admin(server, "{waitForFailPoint: '%s', timesEntered: %s, maxTimeMS: 100}", name, enteredBefore + 1);
            return true;
        } catch (MongoExecutionTimeoutException notYet) {
            return false;
        }
    }

    void awaitEntered() {
        eventually().until(this::entered);
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            try (server) {
                admin(server, "{configureFailPoint: '%s', mode: 'off'}", name);
            }
        }
    }
}
