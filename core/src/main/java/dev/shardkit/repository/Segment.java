package dev.shardkit.repository;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.bson.Tally;
import java.util.regex.Pattern;
import org.bson.BsonDocument;

/**
 * An immutable object of documents, and what it must hold.
 *
 * @param size its length in storage
 * @param largest the length of its largest document, by which a reader plans its memory
 */
public record Segment(String name, long size, int largest, Tally tally) {
    private static final Pattern NAME = Pattern.compile("data/[0-9A-Za-z-]+/[0-9a-z]+");

    public static Segment of(BsonDocument stored) {
        String name = Documents.text(stored, "name");
        if (!NAME.matcher(name).matches()) {
            throw new Damage("it points at '" + name + "', which is not a segment's name");
        }
        return new Segment(
                name,
                stored.getInt64("size").getValue(),
                stored.getInt32("largest").getValue(),
                tallyOf(stored));
    }

    /** The id of the backup that wrote it. */
    public String owner() {
        return name.substring(name.indexOf('/') + 1, name.lastIndexOf('/'));
    }

    public BsonDocument toBson() {
        return withTally(doc("name", name, "size", size, "largest", largest), tally);
    }

    static Tally tallyOf(BsonDocument stored) {
        return new Tally(
                stored.getInt64("documents").getValue(),
                stored.getInt64("bytes").getValue(),
                stored.getInt64("digest").getValue());
    }

    static BsonDocument withTally(BsonDocument stored, Tally tally) {
        stored.putAll(doc("documents", tally.documents(), "bytes", tally.bytes(), "digest", tally.digest()));
        return stored;
    }
}
