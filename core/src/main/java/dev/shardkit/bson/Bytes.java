package dev.shardkit.bson;

/** Little-endian numbers and C strings in a byte array. Plain shifts warm up much sooner than a VarHandle does. */
public final class Bytes {
    private Bytes() {}

    public static int int32(byte[] bytes, int at) {
        return (bytes[at] & 0xff) | (bytes[at + 1] & 0xff) << 8 | (bytes[at + 2] & 0xff) << 16 | bytes[at + 3] << 24;
    }

    public static long int64(byte[] bytes, int at) {
        return Integer.toUnsignedLong(int32(bytes, at)) | (long) int32(bytes, at + 4) << 32;
    }

    public static void putInt32(byte[] bytes, int at, int value) {
        bytes[at] = (byte) value;
        bytes[at + 1] = (byte) (value >> 8);
        bytes[at + 2] = (byte) (value >> 16);
        bytes[at + 3] = (byte) (value >> 24);
    }

    public static void putInt64(byte[] bytes, int at, long value) {
        putInt32(bytes, at, (int) value);
        putInt32(bytes, at + 4, (int) (value >> 32));
    }

    /** The position just past the zero that ends the C string at {@code at}. */
    public static int afterCString(byte[] bytes, int at) {
        int end = at;
        while (bytes[end] != 0) {
            end++;
        }
        return end + 1;
    }
}
