package dev.shardkit.sandbox;

import static java.util.stream.Collectors.joining;

import dev.shardkit.sandbox.SandboxServer.Role;
import dev.shardkit.support.JobListener;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.Document;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Starts a spec's servers side by side, and joins them into replica sets and a cluster. */
record Deployment(
        SandboxSpec spec, ServerBinaries binaries, ServerLauncher launcher, Admin admin, JobListener listener) {
    /** Quick failovers, yet patient enough that a loaded machine does not cause any. */
    private static final int ELECTION_TIMEOUT_MS = 3000;

    private static final int HEARTBEAT_MS = 500;

    /** The servers that applications connect to come first. */
    Mono<List<SandboxServer>> start() {
        Mono<List<SandboxServer>> servers = switch (spec.topology()) {
            case STANDALONE ->
                launcher.mongod(Role.STANDALONE, null, 0)
                        .delayUntil(this::createUser)
                        .map(List::of);
            case REPLICA_SET -> replicaSet(Role.MEMBER, "rs0");
            case SHARDED -> cluster();
        };
        return servers.delayUntil(all -> noteDebugBuild(all.get(0)));
    }

    private Mono<List<SandboxServer>> cluster() {
        Mono<List<List<SandboxServer>>> shards = Flux.range(0, spec.shards())
                .flatMapSequential(shard -> replicaSet(Role.SHARD, "shard" + shard))
                .collectList();
        return Mono.zip(routersAndConfig(), shards).flatMap(parts -> {
            var all = new ArrayList<>(parts.getT1());
            parts.getT2().forEach(all::addAll);
            return Flux.fromIterable(parts.getT2())
                    .concatMap(shard -> admin.runAsRoot(all.get(0), new Document("addShard", seedList(shard))))
                    .then(Mono.just(all));
        });
    }

    private Mono<List<SandboxServer>> routersAndConfig() {
        return members(Role.CONFIG, "config", 1)
                .delayUntil(this::initiate)
                .flatMap(config -> Flux.range(0, spec.routers())
                        .flatMapSequential(index -> launcher.mongos(seedList(config), index))
                        .concatWith(Flux.fromIterable(config))
                        .collectList())
                .delayUntil(servers -> createUser(servers.get(0)));
    }

    private Mono<List<SandboxServer>> replicaSet(Role role, String name) {
        return members(role, name, spec.members()).delayUntil(this::initiate).delayUntil(set -> createUser(set.get(0)));
    }

    private Mono<List<SandboxServer>> members(Role role, String setName, int count) {
        return Flux.range(0, count)
                .flatMapSequential(index -> launcher.mongod(role, setName, index))
                .collectList();
    }

    private Mono<Void> initiate(List<SandboxServer> set) {
        SandboxServer first = set.get(0);
        List<Document> members = IntStream.range(0, set.size())
                .mapToObj(
                        id -> new Document("_id", id).append("host", set.get(id).address()))
                .toList();
        Document config = new Document("_id", first.setName())
                .append("members", members)
                .append(
                        "settings",
                        new Document("electionTimeoutMillis", ELECTION_TIMEOUT_MS)
                                .append("heartbeatIntervalMillis", HEARTBEAT_MS));
        // Priorities would also make the first member primary, but again after each failover that a test provokes.
        return admin.run(first, new Document("replSetInitiate", config))
                .thenMany(Flux.fromIterable(set).skip(1).flatMap(admin::awaitMembership))
                .then(admin.makePrimary(first));
    }

    /** The first user of a deployment or shard may be made from the same machine without logging in. */
    private Mono<Void> createUser(SandboxServer server) {
        SandboxSpec.Login login = spec.login();
        if (login == null) {
            return Mono.empty();
        }
        boolean direct = server.role() == Role.SHARD && ServerBinaries.major(binaries.version()) >= 8;
        Document command = new Document("createUser", login.user())
                .append("pwd", login.password())
                .append("roles", direct ? List.of("root", "directShardOperations") : List.of("root"));
        if (server.setName() != null) {
            command.append("writeConcern", new Document("w", spec.members()));
        }
        return admin.run(server, command).then();
    }

    private Mono<Document> noteDebugBuild(SandboxServer server) {
        return admin.runAsRoot(server, new Document("buildInfo", 1))
                .filter(build -> build.getBoolean("debug", false))
                .doOnNext(build -> listener.notice("This MongoDB " + binaries.version()
                        + " is a debug build: good for trying things, but too slow for timing them."));
    }

    private static String seedList(List<SandboxServer> set) {
        return set.get(0).setName() + "/"
                + set.stream().map(SandboxServer::address).collect(joining(","));
    }
}
