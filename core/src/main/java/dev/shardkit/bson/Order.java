package dev.shardkit.bson;

import static dev.shardkit.bson.Bytes.int32;
import static dev.shardkit.bson.Bytes.int64;

import java.util.Arrays;

/** The server's order of values under the simple collation, which is the order of shard keys. */
public final class Order {
    private Order() {}

    public static int compare(Value a, Value b) {
        if (a.type() != b.type()) {
            int byRank = Integer.compare(Types.rank(a.type()), Types.rank(b.type()));
            if (byRank != 0) {
                return byRank;
            }
        }
        return switch (a.type()) {
            case Types.INT32, Types.INT64, Types.DOUBLE, Types.DECIMAL -> Numbers.compare(a, b);
            case Types.STRING, Types.SYMBOL, Types.CODE -> strings(a.bytes(), a.at(), b.bytes(), b.at());
            case Types.DOCUMENT, Types.ARRAY -> documents(a.bytes(), a.at(), b.bytes(), b.at());
            case Types.DATE -> Long.compare(int64(a.bytes(), a.at()), int64(b.bytes(), b.at()));
            case Types.TIMESTAMP -> Long.compareUnsigned(int64(a.bytes(), a.at()), int64(b.bytes(), b.at()));
            case Types.BINARY, Types.DB_POINTER ->
                a.size() != b.size() ? Integer.compare(a.size(), b.size()) : bytes(a, b);
            case Types.CODE_WITH_SCOPE -> codeWithScope(a, b);
            default -> bytes(a, b);
        };
    }

    private static int bytes(Value a, Value b) {
        return Arrays.compareUnsigned(a.bytes(), a.at(), a.at() + a.size(), b.bytes(), b.at(), b.at() + b.size());
    }

    private static int strings(byte[] a, int atA, byte[] b, int atB) {
        return Arrays.compareUnsigned(a, atA + 4, atA + 3 + int32(a, atA), b, atB + 4, atB + 3 + int32(b, atB));
    }

    private static int codeWithScope(Value a, Value b) {
        int codeA = a.at() + 4;
        int codeB = b.at() + 4;
        int byCode = strings(a.bytes(), codeA, b.bytes(), codeB);
        return byCode != 0
                ? byCode
                : documents(
                        a.bytes(), codeA + 4 + int32(a.bytes(), codeA), b.bytes(), codeB + 4 + int32(b.bytes(), codeB));
    }

    /** Field by field: the rank of the type, then the name, then the value. The shorter document comes first. */
    private static int documents(byte[] a, int atA, byte[] b, int atB) {
        int fieldA = atA + 4;
        int fieldB = atB + 4;
        while (a[fieldA] != Types.END && b[fieldB] != Types.END) {
            Value valueA = new Value(a[fieldA], a, Bytes.afterCString(a, fieldA + 1));
            Value valueB = new Value(b[fieldB], b, Bytes.afterCString(b, fieldB + 1));
            int order = Integer.compare(Types.rank(valueA.type()), Types.rank(valueB.type()));
            if (order == 0) {
                order = Arrays.compareUnsigned(a, fieldA + 1, valueA.at(), b, fieldB + 1, valueB.at());
            }
            if (order == 0) {
                order = compare(valueA, valueB);
            }
            if (order != 0) {
                return order;
            }
            fieldA = valueA.at() + valueA.size();
            fieldB = valueB.at() + valueB.size();
        }
        return Boolean.compare(a[fieldA] != Types.END, b[fieldB] != Types.END);
    }
}
