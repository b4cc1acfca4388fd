package dev.shardkit.it;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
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

    /** The documents that lie back to back in these bytes. */
    public static List<RawBsonDocument> split(byte[] all) {
        ByteBuffer bytes = ByteBuffer.wrap(all).order(ByteOrder.LITTLE_ENDIAN);
        List<RawBsonDocument> documents = new ArrayList<>();
        while (bytes.hasRemaining()) {
            byte[] document = new byte[bytes.getInt(bytes.position())];
            bytes.get(document);
            documents.add(new RawBsonDocument(document));
        }
        return documents;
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
