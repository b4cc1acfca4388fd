package dev.shardkit.sandbox;

import dev.shardkit.support.ShardkitException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** One mongod or mongos of a sandbox, which a fault test may crash and bring back. */
public final class SandboxServer {
    public enum Role {
        CONFIG,
        SHARD,
        ROUTER,
        MEMBER,
        STANDALONE;

        /** Whether applications connect to servers of this role. */
        boolean isEntry() {
            return this != CONFIG && this != SHARD;
        }
    }

    private final Role role;
    private final @Nullable String setName;
    private final int port;
    private final String uri;
    private volatile ServerProcess process;

    SandboxServer(Role role, @Nullable String setName, int port, String uri, ServerProcess process) {
        this.role = role;
        this.setName = setName;
        this.port = port;
        this.uri = uri;
        this.process = process;
    }

    public Role role() {
        return role;
    }

    /** Its replica set, or null for a router or a standalone server. */
    public @Nullable String setName() {
        return setName;
    }

    public int port() {
        return port;
    }

    /** {@code host:port}, as the other servers know it. */
    public String address() {
        return Ports.address(port);
    }

    /** The connection string of this server alone. */
    public String uri() {
        return uri;
    }

    /** The id of its latest process. */
    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public Path logFile() {
        return process.logFile();
    }

    /** Sends SIGKILL, and completes when the process has gone. */
    public Mono<Void> kill() {
        return Mono.defer(() -> process.kill());
    }

    /** Starts it again on the same port and data, killing it first if it runs. Completes when it takes connections. */
    public Mono<Void> restart() {
        return kill().then(Blocking.call(() -> process = process.again())).flatMap(ServerProcess::awaitListening);
    }

    /** Fails with a {@link ShardkitException} if the present process ends; never completes. */
    <T> Mono<T> failureOnExit() {
        return process.failureOnExit();
    }

    @Override
    public String toString() {
        return process.name() + " at " + address();
    }
}
