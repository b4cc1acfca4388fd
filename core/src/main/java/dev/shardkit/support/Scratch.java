package dev.shardkit.support;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A temporary file that only grows. It is made at the first write and loses its name at once, so that no crash leaves
 * it behind and nobody else can open it. Not a channel, which one interrupted reader would close for all.
 */
public final class Scratch implements AutoCloseable {
    private static final int BUFFER = 1 << 15;

    private @Nullable RandomAccessFile file;
    private long length;
    private boolean closed;

    public synchronized long length() {
        return length;
    }

    /** Gives the position of the first byte. */
    public synchronized long append(byte[] bytes, int at, int size) {
        try {
            file().seek(length);
            file().write(bytes, at, size);
        } catch (IOException e) {
            throw failure(e);
        }
        length += size;
        return length - size;
    }

    /** Fills the array from a position. */
    public synchronized void read(long position, byte[] into) {
        try {
            file().seek(position);
            file().readFully(into);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** Gathers small appends. There is one at a time, and it is done when it is closed. */
    public final class Writer implements AutoCloseable {
        private final ByteBuffer buffer = ByteBuffer.allocate(BUFFER);

        public void putInt(int number) {
            makeRoom(Integer.BYTES);
            buffer.putInt(number);
        }

        public void put(byte[] bytes) {
            makeRoom(bytes.length);
            if (bytes.length > BUFFER) {
                append(bytes, 0, bytes.length);
            } else {
                buffer.put(bytes);
            }
        }

        private void makeRoom(int size) {
            if (buffer.remaining() < size) {
                close();
            }
        }

        @Override
        public void close() {
            append(buffer.array(), 0, buffer.position());
            buffer.clear();
        }
    }

    /** Reads a stretch from start to end, in small pieces. */
    public final class Reader {
        private final long end;
        private long next;
        private ByteBuffer buffer = ByteBuffer.allocate(0);

        public Reader(long start, long end) {
            this.next = start;
            this.end = end;
        }

        public boolean hasMore() {
            return buffer.hasRemaining() || next < end;
        }

        public int getInt() {
            return ByteBuffer.wrap(get(Integer.BYTES)).getInt();
        }

        public byte[] get(int size) {
            byte[] bytes = new byte[size];
            int filled = 0;
            while (filled < size) {
                if (!buffer.hasRemaining()) {
                    buffer = ByteBuffer.allocate((int) Math.max(1, Math.min(BUFFER, end - next)));
                    read(next, buffer.array());
                    next += buffer.capacity();
                }
                int piece = Math.min(size - filled, buffer.remaining());
                buffer.get(bytes, filled, piece);
                filled += piece;
            }
            return bytes;
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private RandomAccessFile file() throws IOException {
        if (closed) {
            throw new ClosedChannelException();
        }
        if (file == null) {
            Path path = Files.createTempFile("shardkit", null);
            file = new RandomAccessFile(path.toFile(), "rw");
            Files.delete(path);
        }
        return file;
    }

    private static ShardkitException failure(IOException cause) {
        return new ShardkitException(
                "Cannot use a temporary file in " + System.getProperty("java.io.tmpdir") + ": " + Words.reason(cause)
                        + ". Make room there, or name another folder in TMPDIR.",
                cause);
    }
}
