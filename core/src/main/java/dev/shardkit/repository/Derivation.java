package dev.shardkit.repository;

import java.util.HexFormat;
import org.bouncycastle.crypto.generators.Argon2BytesGenerator;
import org.bouncycastle.crypto.params.Argon2Parameters;

/**
 * How a passphrase becomes a key.
 *
 * @param salt in hexadecimal
 */
record Derivation(KeyCost cost, String salt) {
    static final String NAME = "argon2id";
    static final int SALT_BYTES = 16;

    /** Slow by design. One runs at a time, so that several cannot exhaust the heap. */
    byte[] apply(byte[] passphrase) {
        synchronized (Derivation.class) {
            Argon2BytesGenerator generator = new Argon2BytesGenerator();
            generator.init(new Argon2Parameters.Builder(Argon2Parameters.ARGON2_id)
                    .withVersion(Argon2Parameters.ARGON2_VERSION_13)
                    .withMemoryAsKB(cost.memoryMib() * 1024)
                    .withIterations(cost.passes())
                    .withParallelism(1)
                    .withSalt(HexFormat.of().parseHex(salt))
                    .build());
            byte[] key = new byte[Sealer.KEY_BYTES];
            generator.generateBytes(passphrase, key);
            return key;
        }
    }
}
