package dev.shardkit.transfer;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Value;
import dev.shardkit.cluster.Query;
import org.bson.BsonInt64;
import org.bson.RawBsonDocument;

/** A document and its place in one server's storage. */
record Mark(long record, Value id) {
    /** The query, giving marks in place of documents. */
    static Query of(Query documents) {
        return documents.with(doc("showRecordId", true, "projection", doc("_id", 1)));
    }

    static Mark of(RawBsonDocument found) {
        return new Mark(
                found.get("$recordId") instanceof BsonInt64 record ? record.getValue() : 0,
                Value.of(found).id());
    }
}
