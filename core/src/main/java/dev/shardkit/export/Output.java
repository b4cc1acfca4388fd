package dev.shardkit.export;

import java.io.IOException;
import java.io.OutputStream;

/** A buffer in front of a stream, without a lock for each byte. It counts on being flushed. */
final class Output {
    private final OutputStream stream;
    private final byte[] buffer = new byte[1 << 16];
    private int length;

    Output(OutputStream stream) {
        this.stream = stream;
    }

    void put(int oneByte) {
        if (length == buffer.length) {
            flush();
        }
        buffer[length++] = (byte) oneByte;
    }

    void put(String ascii) {
        for (int i = 0; i < ascii.length(); i++) {
            put(ascii.charAt(i));
        }
    }

    void put(byte[] bytes) {
        put(bytes, 0, bytes.length);
    }

    void put(byte[] bytes, int from, int to) {
        int at = from;
        while (at < to) {
            if (length == buffer.length) {
                flush();
            }
            int piece = Math.min(to - at, buffer.length - length);
            System.arraycopy(bytes, at, buffer, length, piece);
            length += piece;
            at += piece;
        }
    }

    void flush() {
        try {
            stream.write(buffer, 0, length);
            stream.flush();
            length = 0;
        } catch (IOException e) {
            throw new Export.Unwritable(e);
        }
    }
}
