package dev.shardkit.catalog;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;

import dev.shardkit.bson.Documents;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Query;
import dev.shardkit.support.ShardkitException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** A collection or view that exists now, as {@code listCollections} gives it. Only collections have a UUID. */
public record Listed(Namespace name, Kind kind, @Nullable BsonBinary uuid, RawBsonDocument options) {
    public static Mono<List<Listed>> in(Cluster cluster, String database) {
        return list(cluster, database, doc());
    }

    public static Mono<Optional<Listed>> find(Cluster cluster, Namespace name) {
        return list(cluster, name.database(), doc("name", name.collection()))
                .map(found -> found.stream().findFirst());
    }

    /** Whether the collection with this UUID has this name. */
    public static Mono<Boolean> has(Cluster cluster, Namespace name, BsonBinary uuid) {
        return find(cluster, name)
                .map(found -> found.filter(listed -> uuid.equals(listed.uuid())).isPresent());
    }

    /** The UUID of a collection that must exist. */
    public static Mono<BsonBinary> uuidOf(Cluster cluster, Namespace name) {
        return find(cluster, name)
                .map(found -> found.map(Listed::uuid)
                        .orElseThrow(() -> new ShardkitException(
                                name + " was dropped while the job was using it. Run the command again.")));
    }

    public static Mono<List<RawBsonDocument>> indexes(Cluster cluster, Namespace name) {
        return cluster.servers().query(Query.of(name.database(), doc("listIndexes", name.collection())));
    }

    private static Mono<List<Listed>> list(Cluster cluster, String database, BsonDocument filter) {
        return cluster.servers()
                .query(Query.of(database, doc("listCollections", 1, "filter", filter)))
                .map(entries ->
                        entries.stream().map(entry -> of(database, entry)).toList());
    }

    private static Listed of(String database, RawBsonDocument entry) {
        return new Listed(
                new Namespace(database, Documents.text(entry, "name")),
                Kind.valueOf(Documents.text(entry, "type").toUpperCase(Locale.ROOT)),
                entry.getDocument("info").get("uuid") instanceof BsonBinary uuid ? uuid : null,
                raw(entry.getDocument("options")));
    }
}
