package dev.shardkit.sandbox;

import com.mongodb.MongoClientSettings;
import dev.shardkit.sandbox.SandboxServer.Role;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import reactor.core.publisher.Mono;

/**
 * A running throw-away deployment. Its servers are killed and its folder is removed on {@link #close}, when the start
 * fails or is cancelled, and when this JVM ends in any way.
 */
public final class Sandbox implements AutoCloseable {
    private static final Duration STEP_LIMIT = Duration.ofMinutes(2);

    private final Workspace workspace;
    private final Access access;
    private final String version;
    private final List<SandboxServer> servers;

    private Sandbox(Workspace workspace, Access access, String version, List<SandboxServer> servers) {
        this.workspace = workspace;
        this.access = access;
        this.version = version;
        this.servers = List.copyOf(servers);
    }

    /** Finds or installs the binaries, starts the servers, and emits once the deployment takes writes. */
    public static Mono<Sandbox> start(SandboxSpec spec, JobListener listener) {
        return Blocking.call(() -> new BinaryFinder(Machine.current(), listener).find(spec))
                .flatMap(binaries -> Mono.usingWhen(
                        Mono.fromSupplier(() -> new Workspace(spec.directory())),
                        workspace -> launch(spec, binaries, workspace, listener),
                        handedOver -> Mono.empty(),
                        (workspace, failure) -> Blocking.run(workspace::close),
                        workspace -> Blocking.run(workspace::close)))
                .doOnDiscard(Sandbox.class, Sandbox::close);
    }

    private static Mono<Sandbox> launch(
            SandboxSpec spec, ServerBinaries binaries, Workspace workspace, JobListener listener) {
        return Blocking.call(() -> Access.to(spec))
                .flatMap(access -> Blocking.call(
                                () -> ServerLauncher.prepare(spec, binaries, workspace, access, Ports::free))
                        .flatMap(launcher -> new Deployment(
                                        spec, binaries, launcher, new Admin(access, STEP_LIMIT), listener)
                                .start())
                        .map(servers -> new Sandbox(workspace, access, binaries.version(), servers)));
    }

    /** The connection string for applications. With auth it holds the password; with TLS, {@code tlsCAFile}. */
    public String uri() {
        return access.uri(servers(server -> server.role().isEntry()));
    }

    /** Driver settings for one of this sandbox's URIs. They trust its CA, since the driver ignores {@code tlsCAFile}. */
    public MongoClientSettings clientSettings(String uri) {
        return access.settings(uri);
    }

    public String version() {
        return version;
    }

    /** {@code shard0}, {@code shard1} and so on, which also name their replica sets. Empty unless sharded. */
    public List<String> shardNames() {
        return servers(server -> server.role() == Role.SHARD).stream()
                .map(server -> Objects.requireNonNull(server.setName()))
                .distinct()
                .toList();
    }

    /** The connection string of one shard's replica set, bypassing the routers. */
    public String shardUri(String name) {
        if (!shardNames().contains(name)) {
            throw new ShardkitException(
                    "The sandbox has no shard '" + name + "'. Its shards are " + shardNames() + ".");
        }
        return access.uri(servers(server -> name.equals(server.setName())));
    }

    /** Every server. Within a replica set, the first was the primary at the start. */
    public List<SandboxServer> servers() {
        return servers;
    }

    /** Its private folder. Whatever is put there goes when the sandbox does. */
    public Path folder() {
        return workspace.folder();
    }

    /** Returns once the servers and their data are gone. Calling it again does nothing. */
    @Override
    public void close() {
        workspace.close();
    }

    private List<SandboxServer> servers(Predicate<SandboxServer> filter) {
        return servers.stream().filter(filter).toList();
    }
}
