package dev.shardkit.repository;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Selection;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of a deployment's changes, written by one process. It has every selected event from {@code from} up to, but
 * without, {@code until}. Recordings may overlap, and then agree.
 *
 * @param settled every transaction that has an event by this time has all its events before {@code until}
 * @param previous the recording that it was started to continue
 * @param gap why it does not start where the one before it ended
 * @param catalogEvents how many of its events change a collection rather than a document
 */
public record Recording(
        String id,
        Origin origin,
        Selection selection,
        BsonTimestamp from,
        BsonTimestamp until,
        BsonTimestamp settled,
        @Nullable String previous,
        @Nullable String gap,
        long events,
        int catalogEvents,
        long storedBytes) {

    /**
     * An object of events, none of them outside its two times.
     *
     * @param settled every transaction that has an event by this time has all its events before {@code from}
     */
    public record Piece(Segment segment, BsonTimestamp from, BsonTimestamp to, BsonTimestamp settled, long deletes) {
        static Piece of(String name, BsonDocument stored) {
            return new Piece(
                    new Segment(name, Documents.number(stored, "size"), 0, Segment.tallyOf(stored)),
                    stored.getTimestamp("from"),
                    stored.getTimestamp("to"),
                    stored.getTimestamp("settled"),
                    Documents.number(stored, "deletes"));
        }

        BsonDocument toBson() {
            return Segment.withTally(
                    doc("from", from, "to", to, "settled", settled, "deletes", deletes, "size", segment.size()),
                    segment.tally());
        }
    }

    /** Equal for recordings of the same deployment and selection, which continue each other. */
    public Object series() {
        return List.of(origin.id(), selection);
    }

    static Recording of(BsonDocument stored) {
        List<String> required = Documents.strings(stored, "requires");
        if (!required.isEmpty()) {
            throw new ShardkitException("The recording " + Documents.text(stored, "id") + " uses "
                    + Words.some(required) + ", which this shardkit does not know. Use a later release.");
        }
        return new Recording(
                Documents.text(stored, "id"),
                Origin.of(stored.getDocument("origin")),
                Selection.of(Documents.strings(stored, "include"), Documents.strings(stored, "exclude")),
                stored.getTimestamp("from"),
                stored.getTimestamp("until"),
                stored.getTimestamp("settled"),
                stored.get("previous") instanceof BsonString previous ? previous.getValue() : null,
                stored.get("gap") instanceof BsonString gap ? gap.getValue() : null,
                Documents.number(stored, "events"),
                stored.getInt32("catalogEvents").getValue(),
                Documents.number(stored, "storedBytes"));
    }

    BsonDocument toBson() {
        return doc(
                "id", id,
                "requires", List.of(),
                "origin", origin.toBson(),
                "include", selection.includes().stream().map(Object::toString).toList(),
                "exclude", selection.excludes().stream().map(Object::toString).toList(),
                "from", from,
                "until", until,
                "settled", settled,
                "previous", previous,
                "gap", gap,
                "events", events,
                "catalogEvents", catalogEvents,
                "storedBytes", storedBytes);
    }
}
