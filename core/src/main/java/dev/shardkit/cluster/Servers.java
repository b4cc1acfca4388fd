package dev.shardkit.cluster;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.MongoClientSettings;
import com.mongodb.MongoTimeoutException;
import com.mongodb.ReadPreference;
import com.mongodb.ServerAddress;
import com.mongodb.connection.ClusterConnectionMode;
import com.mongodb.connection.ClusterDescription;
import com.mongodb.connection.ClusterType;
import com.mongodb.connection.ServerDescription;
import dev.shardkit.bson.RawBuilder;
import dev.shardkit.support.Clients;
import dev.shardkit.support.ShardkitException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Servers that stand in for each other: the members of a replica set, the routers of a cluster, or a standalone. */
public final class Servers implements AutoCloseable {
    private final MongoClientSettings settings;
    private final Node any;
    private final Map<ServerAddress, Node> nodes = new HashMap<>();
    private boolean closed;

    Servers(MongoClientSettings settings, String name) {
        this.settings = settings;
        this.any = new Node(Clients.create(settings), name);
    }

    /** A server that is up and fits the preference. Routers all fit: they pass the preference on to the shards. */
    public Mono<Node> pick(ReadPreference preference) {
        return Mono.defer(() -> {
            ClusterDescription known = any.client().getClusterDescription();
            if (isOneServer(known)) {
                return Mono.just(any);
            }
            return Mono.justOrEmpty(choose(preference))
                    .switchIfEmpty(run("admin", doc("ping", 1), preference)
                            .flatMap(up -> Mono.justOrEmpty(choose(preference))))
                    .onErrorComplete(MongoTimeoutException.class)
                    .switchIfEmpty(Mono.error(() -> noneFits(preference)));
        });
    }

    /** The server that runs as this {@link Node#process}, if it fits the preference; or else any that does. */
    public Mono<Node> pick(ReadPreference preference, String process) {
        return pick(preference)
                .flatMap(usual -> Flux.fromIterable(preference.choose(description()))
                        .filter(server -> server.getTopologyVersion() != null
                                && server.getTopologyVersion()
                                        .getProcessId()
                                        .toHexString()
                                        .equals(process))
                        .filter(server -> !isOneServer(description()))
                        .next()
                        .map(server -> node(server.getAddress()))
                        .defaultIfEmpty(usual));
    }

    /** Waiting can help only while some member is down, or none is primary. */
    private RuntimeException noneFits(ReadPreference preference) {
        List<ServerDescription> members = description().getServerDescriptions();
        String problem = "member of " + any + " fits the read preference "
                + preference.toDocument().toJson();
        return members.stream().allMatch(ServerDescription::isOk)
                        && members.stream().anyMatch(ServerDescription::isPrimary)
                ? new ShardkitException("No " + problem + ". Choose another, such as secondaryPreferred.")
                : new MongoTimeoutException("no running " + problem);
    }

    /** One try of a command on the primary. */
    public Mono<RawBsonDocument> run(String database, BsonDocument command) {
        return any.run(database, command);
    }

    Mono<RawBsonDocument> run(String database, BsonDocument command, ReadPreference preference) {
        return any.run(null, database, command, preference);
    }

    /** Runs a command that is safe to repeat, until it succeeds on a majority. */
    public Mono<RawBsonDocument> write(String database, BsonDocument command) {
        return writeOnce(database, command).retryWhen(Faults.retry());
    }

    /** One try of a write that waits for a majority. Write errors fail it. */
    public Mono<RawBsonDocument> writeOnce(String database, BsonDocument command) {
        RawBsonDocument durable = new RawBuilder()
                .putAll(command)
                .putAll(doc("writeConcern", doc("w", "majority", "wtimeout", 60_000)))
                .build();
        return run(database, durable).doOnNext(reply -> ServerError.requireWritten(database, command, reply));
    }

    /** One try of a transaction on a snapshot. It commits, on a majority, if the work completes. */
    public <T> Mono<T> transaction(Function<Transaction, Mono<T>> work) {
        return Transaction.run(any, work);
    }

    /** The whole result of a small query, with retries. */
    public Mono<List<RawBsonDocument>> query(Query query) {
        return queryOnce(query).retryWhen(Faults.retry());
    }

    Mono<List<RawBsonDocument>> queryOnce(Query query) {
        return pick(query.preference()).flatMap(node -> node.documents(query).collectList());
    }

    ClusterDescription description() {
        return any.client().getClusterDescription();
    }

    private boolean isOneServer(ClusterDescription known) {
        return known.getConnectionMode() == ClusterConnectionMode.SINGLE
                || known.getType() == ClusterType.STANDALONE
                || (known.getType() == ClusterType.SHARDED
                        && settings.getClusterSettings().getSrvHost() == null
                        && settings.getClusterSettings().getHosts().size() == 1);
    }

    private Optional<Node> choose(ReadPreference preference) {
        return preference.choose(description()).stream()
                .min(Comparator.comparingLong(ServerDescription::getRoundTripTimeNanos))
                .map(server -> node(server.getAddress()));
    }

    private synchronized Node node(ServerAddress address) {
        if (closed) {
            throw new ShardkitException("The connection to " + any + " is closed.");
        }
        return nodes.computeIfAbsent(
                address, at -> new Node(Clients.create(ClientSettings.forServer(settings, at)), at.toString()));
    }

    @Override
    public synchronized void close() {
        closed = true;
        nodes.values().forEach(node -> node.client().close());
        any.client().close();
    }

    @Override
    public String toString() {
        return any.toString();
    }
}
