package dev.shardkit.repository;

import dev.shardkit.support.Words;
import java.security.SecureRandom;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.Optional;

/** The random key that all of a repository's objects are sealed under. It is stored only in slots. */
final class MasterKey {
    static final int ID_DIGITS = 16;

    private final String id;
    private final byte[] secret;

    private MasterKey(String id, byte[] secret) {
        this.id = id;
        this.secret = secret;
    }

    static MasterKey random() {
        return new MasterKey(Words.randomHex(ID_DIGITS), randomBytes(Sealer.KEY_BYTES));
    }

    /** Nothing if the slot is another passphrase's. It takes the slot's cost in time. */
    static Optional<MasterKey> unwrap(KeySlot slot, Passphrase passphrase) {
        Sealer sealer = new Sealer(passphrase.key(slot.derivation()));
        try {
            return Optional.of(new MasterKey(
                    slot.key(), sealer.open(slot.subject(), HexFormat.of().parseHex(slot.wrapped()))));
        } catch (Damage another) {
            return Optional.empty();
        }
    }

    /** A new slot, not yet stored. It takes that cost in time. */
    KeySlot wrap(Passphrase passphrase, KeyCost cost) {
        KeySlot empty = new KeySlot(
                Words.randomHex(KeySlot.ID_DIGITS),
                id,
                Instant.now().truncatedTo(ChronoUnit.SECONDS),
                new Derivation(cost, HexFormat.of().formatHex(randomBytes(Derivation.SALT_BYTES))),
                "");
        Sealer sealer = new Sealer(passphrase.key(empty.derivation()));
        return empty.holding(HexFormat.of().formatHex(sealer.seal(empty.subject(), secret)));
    }

    /** Random, and no secret. */
    String id() {
        return id;
    }

    Sealer sealer() {
        return new Sealer(secret);
    }

    private static byte[] randomBytes(int length) {
        byte[] bytes = new byte[length];
        new SecureRandom().nextBytes(bytes);
        return bytes;
    }
}
