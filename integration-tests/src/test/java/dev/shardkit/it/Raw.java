package dev.shardkit.it;

import java.util.Arrays;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.bson.json.JsonMode;
import org.bson.json.JsonWriterSettings;

/** A document that equals another only if their bytes do. The driver's ignore field order and repeated fields. */
public final class Raw implements Comparable<Raw> {
    private static final JsonWriterSettings SHORT = JsonWriterSettings.builder()
            .outputMode(JsonMode.EXTENDED)
            .maxLength(600)
            .build();

    private final byte[] bytes;

    public Raw(BsonDocument document) {
        var raw = document instanceof RawBsonDocument given
                ? given
                : new RawBsonDocument(document, new BsonDocumentCodec());
        var buffer = raw.getByteBuffer();
        bytes = new byte[buffer.remaining()];
        buffer.get(bytes);
    }

    public RawBsonDocument document() {
        return new RawBsonDocument(bytes);
    }

    @Override
    public int compareTo(Raw other) {
        return Arrays.compare(bytes, other.bytes);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Raw raw && Arrays.equals(bytes, raw.bytes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bytes);
    }

    @Override
    public String toString() {
        return document().toJson(SHORT);
    }
}
