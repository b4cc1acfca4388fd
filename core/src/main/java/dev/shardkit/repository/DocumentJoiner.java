package dev.shardkit.repository;

import static dev.shardkit.bson.Bytes.int32;

import dev.shardkit.bson.Batch;
import org.jspecify.annotations.Nullable;

/** Turns the bytes of frames into batches of whole documents. Only a document too large for a frame spans several. */
final class DocumentJoiner {
    /** The server's limit of 16 MiB, and the little more that it allows a stored document to grow to. */
    static final int MAX_DOCUMENT = (16 << 20) + (64 << 10);

    private byte @Nullable [] large;
    private int filled;

    /** The batch that this frame completes, if any. */
    @Nullable
    Batch accept(byte[] frame) {
        if (large == null && sizeAt(frame, 0) > frame.length) {
            large = new byte[sizeAt(frame, 0)];
            filled = 0;
        }
        if (large == null) {
            return whole(frame);
        }
        if (frame.length > large.length - filled) {
            throw new Damage("a document is longer than it says");
        }
        System.arraycopy(frame, 0, large, filled, frame.length);
        filled += frame.length;
        if (filled < large.length) {
            return null;
        }
        Batch document = new Batch(large, filled, 1);
        large = null;
        return document;
    }

    void end() {
        if (large != null) {
            throw new Damage("it ends in the middle of a document");
        }
    }

    private static Batch whole(byte[] frame) {
        int count = 0;
        int at = 0;
        while (at < frame.length) {
            at += sizeAt(frame, at);
            count++;
        }
        if (at != frame.length) {
            throw new Damage("a document runs past the end of its frame");
        }
        return new Batch(frame, frame.length, count);
    }

    private static int sizeAt(byte[] frame, int at) {
        int size = frame.length - at < 5 ? 0 : int32(frame, at);
        if (size < 5 || size > MAX_DOCUMENT) {
            throw new Damage("a document's length is not valid");
        }
        return size;
    }
}
