package dev.shardkit.s3;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import software.amazon.awssdk.core.sync.RequestBody;

/**
 * The body of one request, held until the store has it. It grows in blocks, so a small object takes little memory, and
 * blocks are used again: they live too long to be collected young.
 */
final class Part {
    private static final int BLOCK = 128 << 10;

    private final Queue<byte[]> spare;
    private final int capacity;
    private final List<byte[]> blocks = new ArrayList<>();
    private int length;

    /** @param capacity a whole number of mebibytes */
    Part(Queue<byte[]> spare, int capacity) {
        this.spare = spare;
        this.capacity = capacity;
    }

    /** Takes as much of the piece as fits. */
    void fill(ByteBuffer piece) {
        while (piece.hasRemaining() && length < capacity) {
            int at = length % BLOCK;
            if (at == 0) {
                byte[] used = spare.poll();
                blocks.add(used != null ? used : new byte[BLOCK]);
            }
            int count = Math.min(BLOCK - at, piece.remaining());
            piece.get(blocks.get(blocks.size() - 1), at, count);
            length += count;
        }
    }

    int length() {
        return length;
    }

    RequestBody body() {
        return RequestBody.fromContentProvider(this::stream, length, "application/octet-stream");
    }

    private InputStream stream() {
        List<InputStream> streams = new ArrayList<>();
        for (int block = 0; block < blocks.size(); block++) {
            streams.add(new ByteArrayInputStream(blocks.get(block), 0, lengthOf(block)));
        }
        return new SequenceInputStream(Collections.enumeration(streams));
    }

    /** As the header Content-MD5 has it. */
    String md5() {
        try {
            MessageDigest md5 = MessageDigest.getInstance("MD5");
            for (int block = 0; block < blocks.size(); block++) {
                md5.update(blocks.get(block), 0, lengthOf(block));
            }
            return Base64.getEncoder().encodeToString(md5.digest());
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    private int lengthOf(int block) {
        return Math.min(BLOCK, length - block * BLOCK);
    }

    /** Only once nothing reads or fills it any more. */
    void recycle() {
        spare.addAll(blocks);
        blocks.clear();
    }
}
