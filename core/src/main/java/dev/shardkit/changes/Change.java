package dev.shardkit.changes;

import dev.shardkit.bson.Documents;
import dev.shardkit.bson.Value;
import org.bson.BsonBinary;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** One event of a change stream, with the fields that the stream was asked to keep. */
public record Change(RawBsonDocument event) {
    public String type() {
        return Documents.text(event, "operationType");
    }

    public BsonTimestamp time() {
        return event.getTimestamp("clusterTime");
    }

    /** The {@code _id} that was written; none for a change to the collection itself. */
    public @Nullable Value id() {
        Value key = Value.of(event).get("documentKey");
        return key == null ? null : key.id().detach();
    }

    public boolean isDelete() {
        return type().equals("delete");
    }

    public boolean isOn(BsonBinary collection) {
        return collection.equals(event.get("collectionUUID"));
    }

    public boolean inTransaction() {
        return event.containsKey("txnNumber");
    }
}
