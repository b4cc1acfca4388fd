package dev.shardkit.bson;

import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;

/**
 * Arrays for large replies. A scan would otherwise allocate, clear and collect as many bytes as it reads. Giving one back
 * is optional: the collector takes the rest.
 */
public final class Buffers {
    private static final int SIZE = 4 << 20;
    private static final Queue<byte[]> FREE = new ArrayBlockingQueue<>(6);

    private Buffers() {}

    /** At least this long, and not cleared. */
    public static byte[] take(int size) {
        if (size <= SIZE / 4 || size > SIZE) {
            return new byte[size];
        }
        byte[] used = FREE.poll();
        return used != null ? used : new byte[SIZE];
    }

    static void give(byte[] bytes) {
        if (bytes.length == SIZE) {
            FREE.offer(bytes);
        }
    }
}
