package dev.shardkit.routing;

import dev.shardkit.bson.KeyHash;
import dev.shardkit.bson.Types;
import dev.shardkit.bson.Value;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads the shard key out of documents. An instance serves one thread at a time. */
public final class KeyReader {
    private final byte[][][] paths;
    private final boolean[] hashed;
    private final KeyHash hash = new KeyHash();

    public KeyReader(ShardKey key) {
        int count = key.fields().size();
        paths = new byte[count][][];
        hashed = new boolean[count];
        for (int i = 0; i < count; i++) {
            ShardKey.Field field = key.fields().get(i);
            paths[i] = Arrays.stream(field.path().split("\\.")).map(Value::name).toArray(byte[][]::new);
            hashed[i] = field.hashed();
        }
    }

    /** The document's key, with null for a missing field; or none if a path meets an array, which no key can hold. */
    public @Nullable Key read(Value document) {
        Value[] values = new Value[paths.length];
        for (int i = 0; i < paths.length; i++) {
            Value value = document;
            for (byte[] name : paths[i]) {
                Value inner = value.type() == Types.DOCUMENT ? value.get(name) : null;
                value = inner == null ? Value.NULL : inner;
                if (value.type() == Types.ARRAY) {
                    return null;
                }
            }
            values[i] = hashed[i] ? Value.of(hash.of(value)) : value;
        }
        return new Key(values);
    }
}
