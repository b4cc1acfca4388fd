package dev.shardkit.bson;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;

/**
 * An {@code _id} in a numbered collection, as bytes that are equal exactly when the server finds the values equal under
 * the simple collation, as it does 1 and 1.0. No key is the start of another, and ObjectIds and integers keep their order.
 */
public final class IdKey {
    private IdKey() {}

    public static byte[] of(int collection, Value id) {
        if (id.type() == Types.OBJECT_ID) {
            return start(collection, id, 12).put(id.bytes(), id.at(), 12).array();
        }
        byte[] body = body(id);
        return start(collection, id, body.length).put(body).array();
    }

    public static int collection(byte[] key) {
        return ByteBuffer.wrap(key).getInt();
    }

    private static ByteBuffer start(int collection, Value id, int size) {
        return ByteBuffer.allocate(Integer.BYTES + 1 + size).putInt(collection).put((byte) Types.rank(id.type()));
    }

    private static byte[] body(Value value) {
        return switch (value.type()) {
            case Types.INT32, Types.INT64, Types.DOUBLE, Types.DECIMAL -> Numbers.canonical(value);
            case Types.DOCUMENT, Types.ARRAY -> fields(value);
            case Types.CODE_WITH_SCOPE -> codeWithScope(value);
            default -> value.copy();
        };
    }

    private static byte[] codeWithScope(Value value) {
        Value code = new Value(Types.CODE, value.bytes(), value.at() + Integer.BYTES);
        byte[] scope = fields(Value.document(value.bytes(), code.at() + code.size()));
        return ByteBuffer.allocate(code.size() + scope.length)
                .put(code.copy())
                .put(scope)
                .array();
    }

    private static byte[] fields(Value document) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        for (Element element : Element.in(document)) {
            all.write(1);
            element.writeName(all);
            all.write(Types.rank(element.value().type()));
            all.writeBytes(body(element.value()));
        }
        all.write(0);
        return all.toByteArray();
    }
}
