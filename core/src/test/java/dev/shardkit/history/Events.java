package dev.shardkit.history;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;

import dev.shardkit.changes.Change;
import dev.shardkit.cluster.Topology;
import dev.shardkit.repository.Origin;
import java.util.List;
import java.util.UUID;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;

/** Change events as a server gives them, for the cases that a real one cannot be made to hit. */
final class Events {
    private Events() {}

    static Origin origin(String version) {
        return new Origin("id", "host", Topology.SHARDED, version, List.of("a", "b"));
    }

    static BsonBinary uuid(int number) {
        return new BsonBinary(new UUID(0, number));
    }

    static Change event(BsonTimestamp time, String type, String collection, int uuid, Object... more) {
        BsonDocument event = doc(
                "operationType",
                type,
                "clusterTime",
                time,
                "ns",
                doc("db", "db", "coll", collection),
                "collectionUUID",
                uuid(uuid));
        event.putAll(doc(more));
        return new Change(raw(event));
    }
}
