package dev.shardkit.changes;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.BatchBuilder;
import dev.shardkit.bson.Documents;
import dev.shardkit.bson.RawBuilder;
import dev.shardkit.bson.Value;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** Puts events together again that {@code $changeStreamSplitLargeEvent} has split, and splits them for storage. */
public final class Fragments {
    private static final String SPLIT = "splitEvent";
    private static final byte[] SPLIT_NAME = Value.name(SPLIT);
    private static final int LARGEST_WHOLE = 16 << 20;

    private final List<RawBsonDocument> pending = new ArrayList<>();

    /** The events that the next batch of a stream completes. */
    public List<Change> join(Batch batch) {
        List<Change> changes = new ArrayList<>(batch.count());
        batch.forEach(event -> {
            RawBsonDocument whole = event.get(SPLIT_NAME) == null
                    ? event.asDocument()
                    : join(event.detach().asDocument());
            if (whole != null) {
                changes.add(new Change(whole));
            }
        });
        return changes;
    }

    /** A stream that was opened again may repeat an event's first fragments, or start after them. */
    private @Nullable RawBsonDocument join(RawBsonDocument fragment) {
        BsonDocument split = fragment.getDocument(SPLIT);
        long number = Documents.number(split, "fragment");
        if (number == 1) {
            pending.clear();
        }
        pending.add(Documents.without(fragment, SPLIT));
        if (number < Documents.number(split, "of") || number != pending.size()) {
            return null;
        }
        RawBuilder whole = new RawBuilder();
        pending.forEach(whole::putAll);
        pending.clear();
        return whole.build();
    }

    /** An event that is larger than a document may be becomes a fragment for each field, each with the event's time. */
    public static Batch split(List<Change> changes) {
        BatchBuilder batch = new BatchBuilder();
        for (Change change : changes) {
            Value event = Value.of(change.event());
            if (event.size() <= LARGEST_WHOLE) {
                batch.add(event);
                continue;
            }
            List<Value.Field> fields = event.fields();
            for (int index = 0; index < fields.size(); index++) {
                batch.add(Value.of(new RawBuilder()
                        .putAll(doc(
                                SPLIT, doc("fragment", index + 1, "of", fields.size()), "clusterTime", change.time()))
                        .put(fields.get(index).name(), fields.get(index).value())
                        .build()));
            }
        }
        return batch.take();
    }
}
