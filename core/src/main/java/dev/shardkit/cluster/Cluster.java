package dev.shardkit.cluster;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import com.mongodb.MongoClientSettings;
import com.mongodb.MongoTimeoutException;
import com.mongodb.ReadPreference;
import dev.shardkit.bson.Documents;
import dev.shardkit.support.Blocking;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** An open connection to a deployment of any topology, running MongoDB 7.0 or later. */
public final class Cluster implements AutoCloseable {
    private static final int OLDEST_MAJOR = 7;

    private final Connection connection;
    private final MongoClientSettings settings;
    private final Servers servers;
    private final Topology topology;
    private final String version;
    private final Map<String, Servers> shards = new ConcurrentHashMap<>();

    private Cluster(
            Connection connection, MongoClientSettings settings, Servers servers, Topology topology, String version) {
        this.connection = connection;
        this.settings = settings;
        this.servers = servers;
        this.topology = topology;
        this.version = version;
    }

    /** Connects, does the work and disconnects. Errors come out worded for the operator. */
    public static <T> Mono<T> using(Connection connection, Function<Cluster, Mono<T>> work) {
        return Mono.fromCallable(() -> ClientSettings.of(connection))
                .subscribeOn(Schedulers.boundedElastic())
                .flatMap(settings -> closing(
                        Mono.fromCallable(() -> new Servers(settings, hosts(settings))),
                        servers -> closing(greet(connection, settings, servers), work)))
                .onErrorMap(Faults::explain);
    }

    /** Closing a client blocks while it ends its sessions, which a driver thread must not do. */
    private static <R extends AutoCloseable, T> Mono<T> closing(Mono<R> resource, Function<R, Mono<T>> work) {
        return Mono.usingWhen(resource, work, open -> Blocking.run(open::close));
    }

    private static Mono<Cluster> greet(Connection connection, MongoClientSettings settings, Servers servers) {
        ReadPreference anyone = ReadPreference.primaryPreferred();
        return servers.run("admin", doc("isMaster", 1), anyone)
                .zipWhen(hello -> servers.run("admin", doc("buildInfo", 1), anyone), (hello, build) -> {
                    String version = Documents.text(build, "version");
                    if (major(version) < OLDEST_MAJOR) {
                        throw new ShardkitException(
                                servers + " runs MongoDB " + version
                                        + ", and shardkit needs 7.0 or later: older servers can read a dropped collection as empty without saying so.");
                    }
                    return new Cluster(connection, settings, servers, Topology.of(hello), version);
                })
                .retryWhen(Faults.retry(2, error -> Faults.passing(error) && !(error instanceof MongoTimeoutException)))
                .onErrorMap(MongoTimeoutException.class, e -> unreachable(servers, e));
    }

    private static ShardkitException unreachable(Servers servers, MongoTimeoutException error) {
        List<String> reasons = servers.description().getServerDescriptions().stream()
                .filter(server -> server.getException() != null)
                .map(server ->
                        server.getAddress() + ": " + Faults.whyUnreachable(requireNonNull(server.getException())))
                .toList();
        return new ShardkitException(
                "Cannot connect to " + servers + " ("
                        + (reasons.isEmpty() ? "no server that fits the URI answered" : Words.some(reasons))
                        + "). Check the address and the TLS settings; for a replica set whose members' own names cannot be reached from here, add directConnection=true.",
                error);
    }

    private static String hosts(MongoClientSettings settings) {
        String srv = settings.getClusterSettings().getSrvHost();
        return srv != null ? srv : Words.some(settings.getClusterSettings().getHosts());
    }

    private static int major(String version) {
        return Integer.parseInt(version.substring(0, version.indexOf('.')));
    }

    /** The servers that the URI names. */
    public Servers servers() {
        return servers;
    }

    public Topology topology() {
        return topology;
    }

    public boolean sharded() {
        return topology == Topology.SHARDED;
    }

    public String version() {
        return version;
    }

    public int majorVersion() {
        return major(version);
    }

    /** Whether inserts can be told to keep {@code Timestamp(0, 0)}, which the server would turn into the present time. */
    public boolean keepsEmptyTimestamps() {
        return !version.matches("7\\.(0\\.(\\d|1[0-2])|[1-3]\\.\\d+)(-.*)?");
    }

    /** The URI's read preference. */
    public ReadPreference readPreference() {
        return settings.getReadPreference();
    }

    /** The database in the URI's path, unless that is just where logins usually are. */
    public Optional<String> uriDatabase() {
        return ClientSettings.database(connection).filter(name -> !name.equals("admin") && !name.equals("$external"));
    }

    /** The user that the URI logs in as, in the form {@code database.name}. */
    public Optional<String> login() {
        return Optional.ofNullable(settings.getCredential())
                .map(login -> login.getSource() + "." + login.getUserName());
    }

    /**
     * Tells this deployment from any other, whatever its hosts are called: the UUID of a collection that is made with it
     * and never dropped.
     */
    public Mono<String> id() {
        Query query = Query.of("admin", doc("listCollections", 1, "filter", doc("name", "system.version")));
        return servers.query(query.preferring(ReadPreference.primaryPreferred()))
                .map(found -> found.get(0)
                        .getDocument("info")
                        .getBinary("uuid")
                        .asUuid()
                        .toString());
    }

    /** The shards, by name; none unless the cluster is sharded. */
    public Mono<List<Shard>> shards() {
        return sharded()
                ? servers.query(Query.find("config", "shards", doc()).with(doc("sort", doc("_id", 1))))
                        .map(entries -> entries.stream().map(Shard::of).toList())
                : Mono.just(List.of());
    }

    /**
     * Connects to a shard itself, once it has proved to be that shard of this cluster. The hosts in {@code
     * config.shards} are the cluster's names for them, and from here may lead to some other server.
     */
    public Mono<Servers> direct(Shard shard, ReadPreference preference) {
        return Mono.defer(() -> {
            Servers members = shards.computeIfAbsent(
                    shard.name(),
                    name -> new Servers(
                            ClientSettings.forShard(settings, shard.address(), connection.shardLogin()),
                            "shard " + name));
            Query identity = Query.find("admin", "system.version", doc("_id", "shardIdentity"))
                    .preferring(preference);
            return Mono.zip(
                    servers.query(Query.find("config", "version", doc())),
                    members.queryOnce(identity),
                    (ours, theirs) -> {
                        if (theirs.isEmpty()
                                || !Documents.text(theirs.get(0), "shardName").equals(shard.name())
                                || !theirs.get(0)
                                        .getObjectId("clusterId")
                                        .equals(ours.get(0).getObjectId("clusterId"))) {
                            throw new ShardkitException("From here, " + shard.address() + " is not shard "
                                    + shard.name() + " of this cluster.");
                        }
                        return members;
                    });
        });
    }

    @Override
    public void close() {
        shards.values().forEach(Servers::close);
    }

    @Override
    public String toString() {
        return servers.toString();
    }
}
