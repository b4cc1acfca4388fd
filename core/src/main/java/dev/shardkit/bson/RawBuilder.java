package dev.shardkit.bson;

import static dev.shardkit.bson.Bytes.int32;
import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;

import java.util.Arrays;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/** Builds a document out of values that are copied byte for byte. */
public final class RawBuilder {
    private byte[] bytes;
    private int length = 4;

    public RawBuilder() {
        this(128);
    }

    public RawBuilder(int capacity) {
        bytes = new byte[capacity];
    }

    public RawBuilder put(String name, Value value) {
        return put(name, value.type(), value);
    }

    public RawBuilder put(String name, BsonValue value) {
        return putAll(doc(name, value));
    }

    /** Appends {@code elements}, a document whose field names count from 0, as an array. */
    public RawBuilder putArray(String name, RawBsonDocument elements) {
        return put(name, Types.ARRAY, Value.of(elements));
    }

    public RawBuilder putAll(BsonDocument document) {
        Value source = Value.of(raw(document));
        append(source.bytes(), source.at() + 4, source.size() - 5);
        return this;
    }

    /** Opens an array, for {@link #addElement}; returns what {@link #endArray} takes. */
    public int startArray(String name) {
        header(Types.ARRAY, name);
        reserve(4);
        length += 4;
        return length - 4;
    }

    /** Appends the document at {@code at} to the open array. */
    public void addElement(int index, byte[] source, int at) {
        int size = int32(source, at);
        reserve(size + 12);
        bytes[length++] = Types.DOCUMENT;
        for (int rest = index; rest >= 10; rest /= 10) {
            length++;
        }
        int digit = length;
        int rest = index;
        do {
            bytes[digit--] = (byte) ('0' + rest % 10);
            rest /= 10;
        } while (rest > 0);
        length += 2;
        append(source, at, size);
    }

    public void endArray(int start) {
        reserve(1);
        length++;
        Bytes.putInt32(bytes, start, length - start);
    }

    public int size() {
        return length;
    }

    /** Ends the document. The builder is not to be used again. */
    public RawBsonDocument build() {
        endArray(0);
        return new RawBsonDocument(bytes, 0, length);
    }

    private RawBuilder put(String name, byte type, Value value) {
        header(type, name);
        append(value.bytes(), value.at(), value.size());
        return this;
    }

    private void header(byte type, String name) {
        byte[] encoded = Value.name(name);
        reserve(encoded.length + 2);
        bytes[length++] = type;
        append(encoded, 0, encoded.length);
        length++;
    }

    private void append(byte[] source, int at, int size) {
        reserve(size);
        System.arraycopy(source, at, bytes, length, size);
        length += size;
    }

    /** New space is zero, which is what ends names, arrays and documents. */
    private void reserve(int more) {
        if (length + more > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(length + more + 16, bytes.length * 2));
        }
    }
}
