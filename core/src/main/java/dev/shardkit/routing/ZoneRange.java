package dev.shardkit.routing;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;

import dev.shardkit.bson.Documents;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/** A range of keys, {@code min} included and {@code max} not, that must live on a zone's shards. */
public record ZoneRange(String zone, RawBsonDocument min, RawBsonDocument max) {
    /** From an entry of {@code config.tags}. */
    public static ZoneRange ofTag(RawBsonDocument tag) {
        return new ZoneRange(Documents.text(tag, "tag"), raw(tag.getDocument("min")), raw(tag.getDocument("max")));
    }

    public BsonDocument toTag() {
        return doc("tag", zone, "min", min, "max", max);
    }

    @Override
    public String toString() {
        return zone + " from " + min.toJson() + " to " + max.toJson();
    }
}
