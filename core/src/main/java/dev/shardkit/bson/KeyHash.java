package dev.shardkit.bson;

import static dev.shardkit.bson.Bytes.int32;
import static dev.shardkit.bson.Bytes.int64;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** The server's hash for hashed indexes and shard keys. An instance serves one thread at a time. */
public final class KeyHash {
    private final MessageDigest md5;
    private final byte[] scratch = new byte[8];

    public KeyHash() {
        try {
            md5 = MessageDigest.getInstance("MD5");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The first 8 bytes of MD5 over a seed of 0, the type's rank and the value. */
    public long of(Value value) {
        Bytes.putInt64(scratch, 0, (long) Types.rank(value.type()) << 32);
        md5.update(scratch);
        addValue(value);
        return int64(md5.digest(), 0);
    }

    private void addValue(Value value) {
        byte[] bytes = value.bytes();
        switch (value.type()) {
            case Types.INT32, Types.INT64, Types.DOUBLE, Types.DECIMAL -> {
                Bytes.putInt64(scratch, 0, Numbers.forHash(value));
                md5.update(scratch);
            }
            case Types.DOCUMENT, Types.ARRAY -> addFields(bytes, value.at());
            case Types.CODE_WITH_SCOPE -> {
                int codeLength = int32(bytes, value.at() + 4);
                md5.update(bytes, value.at() + 8, codeLength);
                addFields(bytes, value.at() + 8 + codeLength);
            }
            default -> md5.update(bytes, value.at(), value.size());
        }
    }

    private void addFields(byte[] bytes, int at) {
        int field = at + 4;
        while (bytes[field] != Types.END) {
            Value value = new Value(bytes[field], bytes, Bytes.afterCString(bytes, field + 1));
            addRank(value.type());
            md5.update(bytes, field + 1, value.at() - field - 1);
            addValue(value);
            field = value.at() + value.size();
        }
        addRank(Types.END);
    }

    private void addRank(byte type) {
        Bytes.putInt32(scratch, 0, Types.rank(type));
        md5.update(scratch, 0, 4);
    }
}
