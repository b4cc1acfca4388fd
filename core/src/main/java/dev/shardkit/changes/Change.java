package dev.shardkit.changes;

import static dev.shardkit.bson.Bytes.int64;
import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Types;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Namespace;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.bson.BsonBinary;
import org.bson.BsonBinarySubType;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/** One event of a change stream, with the fields that the stream was asked to keep. */
public record Change(RawBsonDocument event) {
    /** Our own field, on the {@code create} of a collection that was then filled with no events. */
    public static final String CLONED = "cloned";

    private static final Set<String> WRITES = Set.of("insert", "update", "replace", "delete");

    /** The events in these batches, with those put together again that {@code $changeStreamSplitLargeEvent} has split. */
    public static Flux<List<Change>> joined(Flux<Batch> batches) {
        return Flux.defer(() -> batches.map(new Fragments()::join));
    }

    public @Nullable Value get(String field) {
        return Value.of(event).get(field);
    }

    public String type() {
        return requireNonNull(get("operationType")).text();
    }

    public BsonTimestamp time() {
        Value time = requireNonNull(get("clusterTime"));
        return new BsonTimestamp(int64(time.bytes(), time.at()));
    }

    /** Whether it changes a document, rather than a collection. */
    public boolean isWrite() {
        return WRITES.contains(type());
    }

    /** The {@code _id} that was written; none for a change to the collection itself. */
    public @Nullable Value id() {
        Value key = get("documentKey");
        return key == null ? null : key.id().detach();
    }

    public boolean isDelete() {
        return type().equals("delete");
    }

    /** The collection's UUID; none for a view or a database. */
    public @Nullable BsonBinary collection() {
        Value uuid = get("collectionUUID");
        return uuid == null || uuid.type() != Types.BINARY
                ? null
                : new BsonBinary(
                        BsonBinarySubType.UUID_STANDARD,
                        Arrays.copyOfRange(uuid.bytes(), uuid.at() + 5, uuid.at() + uuid.size()));
    }

    /** As the server stores it. The collection's name is empty for an event on a whole database. */
    public Namespace namespace() {
        return namespace(get("ns"));
    }

    public Namespace renamedTo() {
        return namespace(get("to"));
    }

    /** What was done to the collection; empty if the event does not say. */
    public RawBsonDocument description() {
        Value description = get("operationDescription");
        return description == null ? raw(doc()) : description.asDocument();
    }

    private static Namespace namespace(@Nullable Value name) {
        Value database = name == null ? null : name.get("db");
        Value collection = name == null ? null : name.get("coll");
        return new Namespace(database == null ? "" : database.text(), collection == null ? "" : collection.text());
    }

    public boolean isOn(BsonBinary collection) {
        return collection.equals(collection());
    }

    public boolean inTransaction() {
        return get("txnNumber") != null;
    }
}
