package dev.shardkit.sandbox;

import dev.shardkit.support.ShardkitException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a {@link Sandbox} should be. Begin with {@link #sharded}, {@link #replicaSet} or {@link #standalone}. */
public record SandboxSpec(
        Topology topology,
        int shards,
        int members,
        int routers,
        @Nullable String version,
        @Nullable Login login,
        @Nullable Tls tls,
        Map<String, String> parameters,
        Map<String, String> routerParameters,
        double cacheGb,
        @Nullable Path directory,
        int port) {

    /** The version that is installed when none is asked for and the machine has no server. */
    public static final String DEFAULT_VERSION = "7.0.34";

    private static final double SMALLEST_CACHE_GB = 0.25;
    private static final int MOST_VOTING_MEMBERS = 7;

    public enum Topology {
        SHARDED,
        REPLICA_SET,
        STANDALONE
    }

    public record Login(String user, String password) {
        @Override
        public String toString() {
            return user;
        }
    }

    public record Tls(Path caFile, Path serverPem) {}

    public SandboxSpec {
        if (topology == Topology.SHARDED) {
            require(shards >= 1, "A sharded cluster needs at least 1 shard, not " + shards + ".");
            require(routers >= 1, "A sharded cluster needs at least 1 router, not " + routers + ".");
        } else {
            require(shards == 0 && routers == 0, "Only a sharded cluster has shards and routers.");
        }
        require(
                members >= 1 && members <= MOST_VOTING_MEMBERS,
                "A replica set has 1 to " + MOST_VOTING_MEMBERS + " members, not " + members + ".");
        require(
                topology != Topology.STANDALONE || members == 1,
                "A standalone server has no members. Ask for a replica set.");
        if (version != null) {
            require(
                    version.matches("\\d{1,3}\\.\\d{1,3}\\.\\d{1,3}"),
                    "'" + version + "' is not a server version. Give all three numbers, as in " + DEFAULT_VERSION
                            + ".");
        }
        require(
                cacheGb >= SMALLEST_CACHE_GB,
                "A server needs a cache of at least " + SMALLEST_CACHE_GB + " GB, not " + cacheGb + ".");
        require(port >= 0 && port <= 65535, port + " is not a port. Give one from 1 to 65535.");
        parameters = Map.copyOf(parameters);
        routerParameters = Map.copyOf(routerParameters);
    }

    public static SandboxSpec sharded(int shards) {
        return of(Topology.SHARDED, shards, 1);
    }

    public static SandboxSpec replicaSet() {
        return of(Topology.REPLICA_SET, 0, 0);
    }

    public static SandboxSpec standalone() {
        return of(Topology.STANDALONE, 0, 0);
    }

    /** Nodes in each shard, or in the replica set. The config server always has one. */
    public SandboxSpec withMembers(int members) {
        return change(draft -> draft.members = members);
    }

    /** The number of mongos processes. */
    public SandboxSpec withRouters(int routers) {
        return change(draft -> draft.routers = routers);
    }

    /** Exactly this server version, even one too old for the jobs. Without it, any from 7.0 on that the machine has will do. */
    public SandboxSpec withVersion(String version) {
        return change(draft -> draft.version = version);
    }

    /** Turns on key file authentication, with this root user on the cluster and on each shard. */
    public SandboxSpec withAuth(String user, String password) {
        return change(draft -> draft.login = new Login(user, password));
    }

    /** Requires TLS; clients need no certificate. {@code serverPem} holds an unencrypted key and a certificate for the IP address 127.0.0.1, which the servers also show each other as clients. */
    public SandboxSpec withTls(Path caFile, Path serverPem) {
        return change(draft -> draft.tls = new Tls(caFile, serverPem));
    }

    /** A {@code --setParameter} for every mongod, the config server included. */
    public SandboxSpec withParameter(String name, Object value) {
        return change(draft -> draft.parameters = plus(parameters, name, value));
    }

    /** A {@code --setParameter} for every mongos. */
    public SandboxSpec withRouterParameter(String name, Object value) {
        return change(draft -> draft.routerParameters = plus(routerParameters, name, value));
    }

    /** The storage engine's cache in each mongod. */
    public SandboxSpec withCacheGb(double cacheGb) {
        return change(draft -> draft.cacheGb = cacheGb);
    }

    /** Where the sandbox makes its own folder, in place of the system's temporary folder. */
    public SandboxSpec withDirectory(Path directory) {
        return change(draft -> draft.directory = directory);
    }

    /** The port of the first router, first member or only server; 0 takes a free one. */
    public SandboxSpec withPort(int port) {
        return change(draft -> draft.port = port);
    }

    private SandboxSpec change(Consumer<Draft> edit) {
        Draft draft = new Draft();
        edit.accept(draft);
        return new SandboxSpec(
                topology,
                shards,
                draft.members,
                draft.routers,
                draft.version,
                draft.login,
                draft.tls,
                draft.parameters,
                draft.routerParameters,
                draft.cacheGb,
                draft.directory,
                draft.port);
    }

    /** A copy of what can be changed. */
    private final class Draft {
        int members = members();
        int routers = routers();

        @Nullable
        String version = version();

        @Nullable
        Login login = login();

        @Nullable
        Tls tls = tls();

        Map<String, String> parameters = parameters();
        Map<String, String> routerParameters = routerParameters();
        double cacheGb = cacheGb();

        @Nullable
        Path directory = directory();

        int port = port();
    }

    private static SandboxSpec of(Topology topology, int shards, int routers) {
        return new SandboxSpec(
                topology, shards, 1, routers, null, null, null, Map.of(), Map.of(), SMALLEST_CACHE_GB, null, 0);
    }

    private static Map<String, String> plus(Map<String, String> parameters, String name, Object value) {
        var more = new HashMap<>(parameters);
        more.put(name, value.toString());
        return more;
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new ShardkitException(otherwise);
        }
    }
}
