package dev.shardkit.bson;

import static dev.shardkit.bson.Bytes.int32;

import org.bson.BSONException;

/** BSON's type bytes. */
public final class Types {
    public static final byte END = 0;
    public static final byte DOUBLE = 1;
    public static final byte STRING = 2;
    public static final byte DOCUMENT = 3;
    public static final byte ARRAY = 4;
    public static final byte BINARY = 5;
    public static final byte UNDEFINED = 6;
    public static final byte OBJECT_ID = 7;
    public static final byte BOOLEAN = 8;
    public static final byte DATE = 9;
    public static final byte NULL = 10;
    public static final byte REGEX = 11;
    public static final byte DB_POINTER = 12;
    public static final byte CODE = 13;
    public static final byte SYMBOL = 14;
    public static final byte CODE_WITH_SCOPE = 15;
    public static final byte INT32 = 16;
    public static final byte TIMESTAMP = 17;
    public static final byte INT64 = 18;
    public static final byte DECIMAL = 19;
    public static final byte MAX_KEY = 127;
    public static final byte MIN_KEY = -1;

    private Types() {}

    /** The server's rank for a type. Types of one rank compare, and hash, by value. */
    public static int rank(byte type) {
        return switch (type) {
            case MIN_KEY -> -1;
            case END, UNDEFINED -> 0;
            case NULL -> 5;
            case DOUBLE, INT32, INT64, DECIMAL -> 10;
            case STRING, SYMBOL -> 15;
            case DOCUMENT -> 20;
            case ARRAY -> 25;
            case BINARY -> 30;
            case OBJECT_ID -> 35;
            case BOOLEAN -> 40;
            case DATE -> 45;
            case TIMESTAMP -> 47;
            case REGEX -> 50;
            case DB_POINTER -> 55;
            case CODE -> 60;
            case CODE_WITH_SCOPE -> 65;
            case MAX_KEY -> 127;
            default -> throw unknown(type);
        };
    }

    /** How many bytes the value of this type at {@code at} takes. */
    static int size(byte type, byte[] bytes, int at) {
        return switch (type) {
            case UNDEFINED, NULL, MIN_KEY, MAX_KEY -> 0;
            case BOOLEAN -> 1;
            case INT32 -> 4;
            case DOUBLE, DATE, TIMESTAMP, INT64 -> 8;
            case OBJECT_ID -> 12;
            case DECIMAL -> 16;
            case STRING, CODE, SYMBOL -> 4 + int32(bytes, at);
            case DOCUMENT, ARRAY, CODE_WITH_SCOPE -> int32(bytes, at);
            case BINARY -> 5 + int32(bytes, at);
            case DB_POINTER -> 16 + int32(bytes, at);
            case REGEX -> Bytes.afterCString(bytes, Bytes.afterCString(bytes, at)) - at;
            default -> throw unknown(type);
        };
    }

    private static BSONException unknown(byte type) {
        return new BSONException("unknown BSON type " + type);
    }
}
