package dev.shardkit.it.storage;

import dev.shardkit.spi.Storage;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import reactor.core.publisher.Flux;

/** Seeded content, and a store's operations in blocking form. */
final class Bytes {
    static final int MIB = 1 << 20;

    /** Three parts of a multipart upload. */
    static final int LARGE = 11 * MIB + 17;

    static final Duration LIMIT = Duration.ofMinutes(2);

    private static final int PIECE = 300_001;

    private Bytes() {}

    static byte[] random(int length) {
        return random(length, length);
    }

    static byte[] random(int length, long seed) {
        byte[] bytes = new byte[length];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }

    static Flux<ByteBuffer> pieces(byte[] bytes) {
        return Flux.range(0, (bytes.length + PIECE - 1) / PIECE)
                .map(number -> ByteBuffer.wrap(bytes, number * PIECE, Math.min(PIECE, bytes.length - number * PIECE)));
    }

    static void write(Storage storage, String name, byte[] bytes) {
        storage.write(name, pieces(bytes)).block(LIMIT);
    }

    static byte[] read(Storage storage, String name) {
        return join(storage.read(name));
    }

    static byte[] join(Flux<ByteBuffer> pieces) {
        return pieces.collect(ByteArrayOutputStream::new, (all, piece) -> {
                    byte[] bytes = new byte[piece.remaining()];
                    piece.get(bytes);
                    all.writeBytes(bytes);
                })
                .block(LIMIT)
                .toByteArray();
    }

    static List<String> list(Storage storage, String folder) {
        return storage.list(folder).collectList().block(LIMIT);
    }
}
