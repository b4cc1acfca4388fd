package dev.shardkit.repository;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.crypto.tink.subtle.AesGcmHkdfStreaming;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.security.GeneralSecurityException;
import java.util.function.Supplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Tink's AES-GCM-HKDF streaming encryption, on streams of buffers. Each stream has a key of its own, derived from a random
 * salt and the name that it is bound to. Each segment's nonce says where it stands and whether it is the last.
 */
final class Sealer {
    static final int KEY_BYTES = 32;
    static final int SEGMENT = 1 << 16;
    static final int HEADER = 40;
    static final int TAG = 16;

    private final AesGcmHkdfStreaming cipher;

    Sealer(byte[] key) {
        try {
            cipher = new AesGcmHkdfStreaming(key, "HmacSha256", KEY_BYTES, SEGMENT, 0);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** How many bytes went into a sealed stream of this length. */
    static long plainLength(long sealed) {
        return Math.max(0, sealed - HEADER - TAG * ((sealed + SEGMENT - 1) / SEGMENT));
    }

    Flux<ByteBuffer> seal(String name, Flux<ByteBuffer> plain) {
        return through(plain, () -> new Sealing(name));
    }

    /** Gives only bytes that have passed their check. Fails with {@link Damage} unless it is all that was sealed under this name. */
    Flux<ByteBuffer> open(String name, Flux<ByteBuffer> sealed) {
        return through(sealed, () -> new Opening(name));
    }

    byte[] seal(String name, byte[] plain) {
        return through(plain, new Sealing(name));
    }

    byte[] open(String name, byte[] sealed) {
        return through(sealed, new Opening(name));
    }

    /** Turns one stream's pieces into another's. Either method may have nothing to give. */
    private interface Filter {
        ByteBuffer accept(ByteBuffer piece);

        ByteBuffer end();
    }

    private static Flux<ByteBuffer> through(Flux<ByteBuffer> pieces, Supplier<Filter> newFilter) {
        return Flux.defer(() -> {
            Filter filter = newFilter.get();
            return pieces.map(filter::accept)
                    .concatWith(Mono.fromSupplier(filter::end))
                    .filter(ByteBuffer::hasRemaining);
        });
    }

    private static byte[] through(byte[] bytes, Filter filter) {
        ByteBuffer most = filter.accept(ByteBuffer.wrap(bytes));
        ByteBuffer rest = filter.end();
        return ByteBuffer.allocate(most.remaining() + rest.remaining())
                .put(most)
                .put(rest)
                .array();
    }

    /** Also the channel that the cipher writes to. */
    private final class Sealing implements Filter, WritableByteChannel {
        private final WritableByteChannel plain;
        private ByteBuffer output = ByteBuffer.allocate(HEADER);
        private long taken;
        private long given;

        Sealing(String name) {
            try {
                plain = cipher.newEncryptingChannel(this, name.getBytes(UTF_8));
            } catch (GeneralSecurityException | IOException e) {
                throw new IllegalStateException(e);
            }
        }

        @Override
        public ByteBuffer accept(ByteBuffer piece) {
            taken += piece.remaining();
            makeRoom();
            try {
                while (piece.hasRemaining()) {
                    plain.write(piece);
                }
            } catch (IOException e) {
                throw new IllegalStateException(e);
            }
            return give();
        }

        @Override
        public ByteBuffer end() {
            makeRoom();
            try {
                plain.close();
            } catch (IOException e) {
                throw new IllegalStateException(e);
            }
            return give();
        }

        private void makeRoom() {
            long most = HEADER + taken + TAG * (2 + taken / (SEGMENT - TAG));
            output = ByteBuffer.allocate(Math.toIntExact(most - given)).put(output.flip());
        }

        private ByteBuffer give() {
            ByteBuffer sealed = output.flip();
            given += sealed.remaining();
            output = ByteBuffer.allocate(0);
            return sealed;
        }

        @Override
        public int write(ByteBuffer sealed) {
            int length = sealed.remaining();
            output.put(sealed);
            return length;
        }

        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public void close() {}
    }

    /** Also the channel that the cipher reads from, which is never made to wait. */
    private final class Opening implements Filter, ReadableByteChannel {
        private final ReadableByteChannel plain;
        private ByteBuffer input = ByteBuffer.allocate(0);
        private long taken;
        private boolean ended;

        Opening(String name) {
            try {
                plain = cipher.newDecryptingChannel(this, name.getBytes(UTF_8));
            } catch (GeneralSecurityException | IOException e) {
                throw new IllegalStateException(e);
            }
        }

        @Override
        public ByteBuffer accept(ByteBuffer piece) {
            input = piece;
            // The cipher holds back at most a segment, so with this much room it takes the whole piece.
            ByteBuffer output = ByteBuffer.allocate(piece.remaining() + (int) Math.min(taken, SEGMENT) + 1);
            taken += piece.remaining();
            do {
                decrypt(output);
            } while (input.hasRemaining());
            return output.flip();
        }

        @Override
        public ByteBuffer end() {
            ended = true;
            ByteBuffer last = accept(ByteBuffer.allocate(0));
            if (decrypt(ByteBuffer.allocate(1)) >= 0) {
                throw notAuthentic();
            }
            return last;
        }

        private int decrypt(ByteBuffer output) {
            try {
                return plain.read(output);
            } catch (IOException e) {
                throw notAuthentic();
            }
        }

        private Damage notAuthentic() {
            return new Damage("it fails authentication, so it was changed, cut short or swapped for another");
        }

        @Override
        public int read(ByteBuffer into) {
            int length = Math.min(into.remaining(), input.remaining());
            into.put(input.slice(input.position(), length));
            input.position(input.position() + length);
            return ended ? -1 : length;
        }

        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public void close() {}
    }
}
