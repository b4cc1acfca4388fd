package dev.shardkit.reshard.plan;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.Listed;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Query;
import dev.shardkit.routing.ZoneRange;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.transfer.Chunks;
import dev.shardkit.transfer.Ddl;
import java.util.function.Function;
import org.bson.BsonBinary;
import reactor.core.publisher.Mono;

/** Shards an empty collection as a candidate lays it out. It changes nothing but that collection and its zone ranges. */
public final class Placement {
    private Placement() {}

    /**
     * Safe to repeat while the collection is empty and its chunks may move. As after {@link Ddl#create}, it has one index
     * besides that of {@code _id}: the one that serves the key.
     */
    public static Mono<Void> apply(Cluster cluster, Namespace shadow, BsonBinary uuid, Candidate candidate) {
        Ddl ddl = new Ddl(cluster);
        Chunks chunks = new Chunks(cluster);
        Spread spread = candidate.spread();
        Mono<Void> arrange = spread.asServerDoes()
                ? Mono.empty()
                : chunks.arrange(shadow, uuid, spread.table())
                        .then(chunks.cut(shadow, uuid, candidate.key(), spread.starts()));
        return Listed.find(cluster, shadow)
                .map(found -> found.filter(listed -> uuid.equals(listed.uuid()))
                        .orElseThrow(() -> new ShardkitException(
                                shadow + " was dropped while the job was using it. Run the command again.")))
                // Creating it again with the options that it has does nothing but shard it.
                .flatMap(listed ->
                        ddl.create(candidate.definition().named(shadow).withOptions(listed.options()), Tally.EMPTY))
                .then(arrange)
                .then(ddl.addZones(shadow, candidate.zones()));
    }

    /** Takes back every zone range under this name, whether or not a collection has it. */
    public static Mono<Void> clearZones(Cluster cluster, Namespace name) {
        Ddl ddl = new Ddl(cluster);
        return cluster.servers()
                .query(Query.find("config", "tags", doc("ns", name.toString())))
                .flatMapIterable(Function.identity())
                .concatMap(tag -> ddl.assignZone(name, ZoneRange.ofTag(tag), null))
                .then();
    }
}
