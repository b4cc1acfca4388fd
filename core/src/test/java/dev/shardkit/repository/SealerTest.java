package dev.shardkit.repository;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Flux;

class SealerTest {
    private static final int SEGMENT = 65536;
    private static final String NAME = "backups/one";

    private final Random random = new Random(7);
    private final byte[] key = bytes(32);
    private final Sealer sealer = new Sealer(key);

    /** Nothing, little, and a byte either side of each segment's end. */
    static IntStream lengths() {
        return IntStream.concat(
                IntStream.of(0, 1, 1000),
                IntStream.rangeClosed(1, 3)
                        .map(segments -> segments * (SEGMENT - 16) - 40)
                        .flatMap(full -> IntStream.of(full - 1, full, full + 1)));
    }

    @ParameterizedTest
    @MethodSource("lengths")
    void givesBackWhatWentInHoweverItIsCut(int length) throws GeneralSecurityException {
        byte[] plain = bytes(length);
        for (int longest : new int[] {50, SEGMENT, 5 * SEGMENT}) {
            byte[] sealed = joined(sealer.seal(NAME, pieces(plain, longest)));

            assertThat(joined(sealer.open(NAME, pieces(sealed, longest)))).isEqualTo(plain);
            assertThat(Sealer.plainLength(sealed.length)).isEqualTo(length);
            assertThat(openAsDocumented(sealed)).isEqualTo(plain);
        }
    }

    @Test
    void aRepeatedUploadIsSealedAnew() {
        Flux<ByteBuffer> sealed = sealer.seal(NAME, Flux.defer(() -> Flux.just(ByteBuffer.allocate(100))));

        assertThat(joined(sealed)).hasSize(156).isNotEqualTo(joined(sealed));
    }

    @Test
    void noByteOfASmallObjectCanChangeOrGo() {
        byte[] sealed = sealer.seal(NAME, bytes(30));
        for (int at = 0; at < sealed.length; at++) {
            byte[] changed = sealed.clone();
            changed[at] ^= 1;
            assertRefused(changed);
            assertRefused(Arrays.copyOf(sealed, at));
        }
        assertRefused(Arrays.copyOf(sealed, sealed.length + 1));
    }

    @Test
    void segmentsCannotGoMoveRepeatOrComeFromElsewhere() {
        byte[] plain = bytes(4 * (SEGMENT - 16) - 40);
        byte[] sealed = sealer.seal(NAME, plain);
        byte[] twin = sealer.seal(NAME, plain);

        assertThat(sealer.open(NAME, segments(sealed, 0, 1, 2, 3))).isEqualTo(plain);
        assertRefused(segments(sealed, 0));
        assertRefused(segments(sealed, 0, 1, 2));
        assertRefused(segments(sealed, 0, 1, 3));
        assertRefused(segments(sealed, 0, 2, 1, 3));
        assertRefused(segments(sealed, 0, 1, 2, 3, 3));
        assertRefused(Arrays.copyOf(sealed, sealed.length + 1));
        assertRefused(Arrays.copyOf(sealed, SEGMENT + 1));
        System.arraycopy(twin, SEGMENT, sealed, SEGMENT, SEGMENT);
        assertRefused(sealed);
    }

    @Test
    void anotherNameOrKeyIsRefused() {
        assertRefused(sealer.seal("backups/two", bytes(30)));
        assertRefused(new Sealer(bytes(32)).seal(NAME, bytes(30)));
    }

    @Test
    void nothingOfAChangedSegmentIsHandedOn() {
        byte[] plain = bytes(3 * SEGMENT);
        byte[] sealed = sealer.seal(NAME, plain);
        sealed[SEGMENT + 5] ^= 1;

        assertThat(joined(sealer.open(NAME, pieces(sealed, 1000)).onErrorComplete(Damage.class)))
                .isEqualTo(Arrays.copyOf(plain, SEGMENT - 56));
    }

    private void assertRefused(byte[] sealed) {
        assertThatThrownBy(() -> joined(sealer.open(NAME, pieces(sealed, SEGMENT))))
                .isInstanceOf(Damage.class);
        assertThatThrownBy(() -> sealer.open(NAME, sealed)).isInstanceOf(Damage.class);
    }

    /** By docs/encryption.md, with the JDK alone. */
    private byte[] openAsDocumented(byte[] sealed) throws GeneralSecurityException {
        assertThat(sealed[0]).isEqualTo((byte) 40);
        byte[] own = hmac(hmac(Arrays.copyOfRange(sealed, 1, 33), key), (NAME + "\1").getBytes(UTF_8));
        ByteArrayOutputStream plain = new ByteArrayOutputStream();
        for (int number = 0; number * SEGMENT < sealed.length; number++) {
            int start = Math.max(40, number * SEGMENT);
            int end = Math.min(sealed.length, (number + 1) * SEGMENT);
            ByteBuffer nonce = ByteBuffer.allocate(12)
                    .put(sealed, 33, 7)
                    .putInt(number)
                    .put((byte) (end == sealed.length ? 1 : 0));
            Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
            cipher.init(Cipher.DECRYPT_MODE, new SecretKeySpec(own, "AES"), new GCMParameterSpec(128, nonce.array()));
            plain.writeBytes(cipher.doFinal(sealed, start, end - start));
        }
        return plain.toByteArray();
    }

    private static byte[] hmac(byte[] key, byte[] message) throws GeneralSecurityException {
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(key, "HmacSHA256"));
        return mac.doFinal(message);
    }

    private static byte[] segments(byte[] sealed, int... numbers) {
        ByteArrayOutputStream chosen = new ByteArrayOutputStream();
        IntStream.of(numbers).forEach(number -> chosen.write(sealed, number * SEGMENT, SEGMENT));
        return chosen.toByteArray();
    }

    private byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    /** Some are empty. */
    private Flux<ByteBuffer> pieces(byte[] bytes, int longest) {
        List<ByteBuffer> pieces = new ArrayList<>();
        for (int at = 0, length; at < bytes.length; at += length) {
            length = Math.min(bytes.length - at, random.nextBoolean() ? longest : random.nextInt(longest));
            pieces.add(ByteBuffer.wrap(bytes, at, length).asReadOnlyBuffer());
        }
        return Flux.fromIterable(pieces);
    }

    static byte[] joined(Flux<ByteBuffer> pieces) {
        return pieces.collect(ByteArrayOutputStream::new, (all, piece) -> {
                    byte[] bytes = new byte[piece.remaining()];
                    piece.get(bytes);
                    all.writeBytes(bytes);
                })
                .block()
                .toByteArray();
    }
}
