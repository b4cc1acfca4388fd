package dev.shardkit.bson;

import static dev.shardkit.bson.Bytes.int32;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** One BSON value, as a view into the array that holds it. Values are equal when their type and bytes are. */
public final class Value {
    public static final Value NULL = new Value(Types.NULL, new byte[0], 0);
    public static final Value MIN_KEY = new Value(Types.MIN_KEY, new byte[0], 0);
    public static final Value MAX_KEY = new Value(Types.MAX_KEY, new byte[0], 0);
    private static final byte[] ID = name("_id");

    private final byte type;
    private final byte[] bytes;
    private final int at;

    /** A field of a document, or an element of an array. */
    public record Field(String name, Value value) {}

    Value(byte type, byte[] bytes, int at) {
        this.type = type;
        this.bytes = bytes;
        this.at = at;
    }

    public static Value document(byte[] bytes, int at) {
        return new Value(Types.DOCUMENT, bytes, at);
    }

    public static Value of(RawBsonDocument document) {
        return document(document.getBackingArray(), document.getByteOffset());
    }

    public static Value of(long number) {
        byte[] bytes = new byte[8];
        Bytes.putInt64(bytes, 0, number);
        return new Value(Types.INT64, bytes, 0);
    }

    /** A field name in the form that {@link #get(byte[])} takes. */
    public static byte[] name(String name) {
        return name.getBytes(UTF_8);
    }

    public byte type() {
        return type;
    }

    public byte[] bytes() {
        return bytes;
    }

    public int at() {
        return at;
    }

    public int size() {
        return Types.size(type, bytes, at);
    }

    /** The first field of this document with that name. */
    public @Nullable Value get(byte[] name) {
        int field = at + 4;
        while (bytes[field] != Types.END) {
            int value = Bytes.afterCString(bytes, field + 1);
            if (Arrays.equals(bytes, field + 1, value - 1, name, 0, name.length)) {
                return new Value(bytes[field], bytes, value);
            }
            field = value + Types.size(bytes[field], bytes, value);
        }
        return null;
    }

    public @Nullable Value get(String name) {
        return get(name(name));
    }

    /** This document's {@code _id}, or null as a value if it has none. */
    public Value id() {
        Value id = get(ID);
        return id == null ? NULL : id;
    }

    /** The fields of this document or array, in order, repeated names included. */
    public List<Field> fields() {
        List<Field> fields = new ArrayList<>();
        int field = at + 4;
        while (bytes[field] != Types.END) {
            int start = Bytes.afterCString(bytes, field + 1);
            Value value = new Value(bytes[field], bytes, start);
            fields.add(new Field(new String(bytes, field + 1, start - field - 2, UTF_8), value));
            field = start + value.size();
        }
        return fields;
    }

    /** The text of a string. */
    public String text() {
        return new String(bytes, at + 4, int32(bytes, at) - 1, UTF_8);
    }

    /** A copy that does not keep the larger array alive. */
    public Value detach() {
        return new Value(type, copy(), 0);
    }

    public byte[] copy() {
        return Arrays.copyOfRange(bytes, at, at + size());
    }

    /** This document without its {@code _id}. The fields before that are moved over it, so this value is used up. */
    public Value withoutId() {
        Value id = get(ID);
        if (id == null) {
            return this;
        }
        int length = 2 + ID.length + id.size();
        int size = size() - length;
        System.arraycopy(bytes, at, bytes, at + length, id.at - ID.length - 2 - at);
        Bytes.putInt32(bytes, at + length, size);
        return document(bytes, at + length);
    }

    public RawBsonDocument asDocument() {
        return new RawBsonDocument(bytes, at, size());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Value that
                && type == that.type
                && Arrays.equals(bytes, at, at + size(), that.bytes, that.at, that.at + that.size());
    }

    @Override
    public int hashCode() {
        return ByteBuffer.wrap(bytes, at, size()).hashCode();
    }

    /** Extended JSON, cut short to suit a message. */
    @Override
    public String toString() {
        String wrapped = new RawBuilder().put("", this).build().toJson();
        String json = wrapped.substring("{\"\": ".length(), wrapped.length() - 1);
        return json.length() <= 300 ? json : json.substring(0, 300) + "...";
    }
}
