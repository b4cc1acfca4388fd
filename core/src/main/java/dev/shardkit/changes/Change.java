package dev.shardkit.changes;

import static dev.shardkit.bson.Bytes.int64;
import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Documents;
import dev.shardkit.bson.RawBuilder;
import dev.shardkit.bson.Types;
import dev.shardkit.bson.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.bson.BsonBinary;
import org.bson.BsonBinarySubType;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/** One event of a change stream, with the fields that the stream was asked to keep. */
public record Change(RawBsonDocument event) {
    private static final Set<String> WRITES = Set.of("insert", "update", "replace", "delete");

    /** The events in these batches, with those put together again that {@code $changeStreamSplitLargeEvent} has split. */
    public static Flux<List<Change>> joined(Flux<Batch> batches) {
        return Flux.defer(() -> {
            List<RawBsonDocument> fragments = new ArrayList<>();
            return batches.map(batch -> {
                List<Change> changes = new ArrayList<>(batch.count());
                batch.forEach(event -> {
                    RawBsonDocument whole = event.get("splitEvent") == null
                            ? event.asDocument()
                            : join(fragments, event.detach().asDocument());
                    if (whole != null) {
                        changes.add(new Change(whole));
                    }
                });
                return changes;
            });
        });
    }

    /** A stream that was opened again may repeat an event's first fragments, or start after them. */
    private static @Nullable RawBsonDocument join(List<RawBsonDocument> fragments, RawBsonDocument fragment) {
        BsonDocument split = fragment.getDocument("splitEvent");
        long number = Documents.number(split, "fragment");
        if (number == 1) {
            fragments.clear();
        }
        fragments.add(Documents.without(fragment, "splitEvent"));
        if (number < Documents.number(split, "of") || number != fragments.size()) {
            return null;
        }
        RawBuilder whole = new RawBuilder();
        fragments.forEach(whole::putAll);
        fragments.clear();
        return whole.build();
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

    public boolean isOn(BsonBinary collection) {
        return collection.equals(collection());
    }

    public boolean inTransaction() {
        return get("txnNumber") != null;
    }
}
