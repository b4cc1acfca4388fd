package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.Route;
import dev.shardkit.cluster.Servers;
import dev.shardkit.cluster.Shard;
import dev.shardkit.routing.RoutingTable;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.transfer.Chunks;
import dev.shardkit.transfer.DirectShards;
import dev.shardkit.transfer.Load;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The copy under the new key, and the ways to write to it. Its chunks stay where they are until it has the source's name. */
final class Shadow {
    private final Cluster cluster;
    private final Namespace shown;
    private final BsonBinary uuid;
    private final RoutingTable routing;
    private volatile Namespace name;

    private Shadow(Cluster cluster, Namespace shown, Namespace name, BsonBinary uuid, RoutingTable routing) {
        this.cluster = cluster;
        this.shown = shown;
        this.name = name;
        this.uuid = uuid;
        this.routing = routing;
    }

    static Mono<Shadow> open(Cluster cluster, Job job, Namespace name, BsonBinary uuid) {
        return new Chunks(cluster)
                .read(uuid, job.key())
                .map(routing -> new Shadow(cluster, job.name(), name, uuid, routing));
    }

    Namespace name() {
        return name;
    }

    BsonBinary uuid() {
        return uuid;
    }

    RoutingTable routing() {
        return routing;
    }

    void renamed(Namespace name) {
        this.name = name;
    }

    /** One try, on a majority. */
    Mono<Void> delete(BsonDocument filter) {
        return delete(cluster.servers(), filter);
    }

    /** Uses the batch up. Gives whether each command went through at its first try. */
    Mono<Boolean> insert(Batch batch, Map<String, Servers> direct, Load.Manner manner) {
        Load.Volume volume =
                new Load.Volume(batch.length() * 2L / 3 / routing.shards().size(), 0);
        return new Load(cluster, new Load.Target(shown, name, uuid, routing, false, true), volume, direct, manner)
                .run(Flux.just(batch), JobListener.SILENT)
                .doOnSuccess(smooth -> batch.recycle());
    }

    /** The shards that hold the copy, by name, once each has accepted a write. None if one does not and the route is free. */
    Mono<Map<String, Servers>> direct(Route route) {
        Flux<Shard> holders = cluster.shards()
                .flatMapIterable(Function.identity())
                .filter(shard -> routing.shards().contains(shard.name()));
        return DirectShards.forWriting(cluster, holders, servers -> delete(servers, doc("_id", doc("$in", List.of()))))
                .onErrorReturn(error -> route == Route.AUTO, Map.of());
    }

    /**
     * A shard takes any document that it is sent, and hides it if it belongs elsewhere. So this asks each shard's own
     * index of the key whether it has anything in the others' ranges.
     */
    Mono<Void> requirePlaced(Definition wanted, Map<String, Servers> direct) {
        ShardKey key = routing.key();
        Optional<String> index = wanted.shardKeyIndex()
                .filter(found -> Definition.keyOf(found).size() == key.fields().size())
                .map(Definition::nameOf);
        return Flux.fromIterable(index.isPresent() ? direct.entrySet() : Set.of())
                .flatMap(shard -> Flux.range(0, routing.spans().size())
                        .filter(span -> !routing.spans().get(span).shard().equals(shard.getKey()))
                        .concatMap(span -> shard.getValue()
                                .query(Query.find(name.database(), name.collection(), doc())
                                        .with(routing.firstIn(span, index.orElseThrow())))))
                .flatMapIterable(Function.identity())
                .next()
                .flatMap(stray -> Mono.error(new ShardkitException(
                        "The copy of the document with _id " + Value.of(stray).id()
                                + " is on the wrong shard. Abort the job, and start it again with --route mongos.")));
    }

    private Mono<Void> delete(Servers servers, BsonDocument filter) {
        return Mono.defer(() -> servers.writeOnce(
                        name.database(),
                        doc(
                                "delete",
                                name.collection(),
                                "collectionUUID",
                                uuid,
                                "deletes",
                                List.of(doc("q", filter, "limit", 0)))))
                .then();
    }
}
