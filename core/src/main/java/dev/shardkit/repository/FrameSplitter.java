package dev.shardkit.repository;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Cuts an object's bytes, arriving in pieces of any size, into frames. */
final class FrameSplitter {
    private ByteBuffer filling = ByteBuffer.allocate(Frames.HEADER);

    List<byte[]> accept(ByteBuffer piece) {
        List<byte[]> frames = new ArrayList<>();
        while (piece.hasRemaining()) {
            int taken = Math.min(piece.remaining(), filling.remaining());
            filling.put(piece.slice(piece.position(), taken));
            piece.position(piece.position() + taken);
            if (filling.hasRemaining()) {
                break;
            }
            if (filling.capacity() == Frames.HEADER) {
                filling = ByteBuffer.allocate(Frames.length(filling.array())).put(filling.array());
            } else {
                frames.add(filling.array());
                filling = ByteBuffer.allocate(Frames.HEADER);
            }
        }
        return frames;
    }

    void end() {
        if (filling.position() > 0) {
            throw new Damage("it ends in the middle of a frame");
        }
    }
}
