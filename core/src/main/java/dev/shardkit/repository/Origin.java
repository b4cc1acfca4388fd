package dev.shardkit.repository;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Shard;
import dev.shardkit.cluster.Topology;
import java.util.List;
import org.bson.BsonDocument;
import reactor.core.publisher.Mono;

/**
 * The deployment that a backup was taken from.
 *
 * @param id the same for every backup of one deployment
 * @param hosts how the URI named it, for people to read
 */
public record Origin(String id, String hosts, Topology topology, String version, List<String> shards) {
    public static Mono<Origin> read(Cluster cluster) {
        return Mono.zip(
                cluster.id(),
                cluster.shards(),
                (id, shards) -> new Origin(
                        id,
                        cluster.toString(),
                        cluster.topology(),
                        cluster.version(),
                        shards.stream().map(Shard::name).toList()));
    }

    static Origin of(BsonDocument stored) {
        return new Origin(
                Documents.text(stored, "id"),
                Documents.text(stored, "hosts"),
                Topology.valueOf(Documents.text(stored, "topology")),
                Documents.text(stored, "version"),
                Documents.strings(stored, "shards"));
    }

    BsonDocument toBson() {
        return doc("id", id, "hosts", hosts, "topology", topology.name(), "version", version, "shards", shards);
    }
}
