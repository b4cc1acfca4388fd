package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Query;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Mono;

/** What the shards are doing at this moment. */
final class Operations {
    private final Cluster cluster;

    Operations(Cluster cluster) {
        this.cluster = cluster;
    }

    Mono<Boolean> buildingIndex(Namespace name) {
        return matching(indexBuild(name)).map(found -> !found.isEmpty());
    }

    static BsonDocument indexBuild(Namespace name) {
        return doc(
                "command.createIndexes",
                name.collection(),
                "ns",
                doc("$in", List.of(name.toString(), name.database() + ".$cmd")));
    }

    /** Outside a transaction, where it can be stopped part-way. */
    static BsonDocument multiUpdate(Namespace name) {
        return doc("ns", name.toString(), "op", "update", "command.multi", true, "transaction", doc("$exists", false));
    }

    static BsonDocument multiDelete(Namespace name) {
        return doc("ns", name.toString(), "op", "remove", "command.limit", 0, "transaction", doc("$exists", false));
    }

    /** Each has its {@code shard}, and its {@code opid} or its transaction's session and number. */
    Mono<List<RawBsonDocument>> matching(BsonDocument... anyOf) {
        return cluster.servers()
                .query(Query.aggregate(
                        "admin",
                        null,
                        doc("$currentOp", doc("allUsers", true, "idleSessions", true)),
                        doc("$match", doc("$or", List.of(anyOf))),
                        doc(
                                "$project",
                                doc(
                                        "shard",
                                        1,
                                        "opid",
                                        1,
                                        "lsid",
                                        1,
                                        "appName",
                                        1,
                                        "txnNumber",
                                        "$transaction.parameters.txnNumber"))));
    }
}
