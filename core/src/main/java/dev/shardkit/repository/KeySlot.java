package dev.shardkit.repository;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.text;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.shardkit.support.Words;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.HexFormat;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.bson.BSONException;
import org.bson.BsonDocument;

/**
 * The master key under one passphrase. It is written once, under a name of its own.
 *
 * @param key the master key's id
 * @param wrapped the sealed master key, in hexadecimal
 */
record KeySlot(String id, String key, Instant added, Derivation derivation, String wrapped) {
    static final int ID_DIGITS = 12;
    static final Pattern ID = Pattern.compile("[0-9a-f]{" + ID_DIGITS + "}");

    private static final Pattern HEX = Pattern.compile("(?:[0-9a-f]{2}){" + Derivation.SALT_BYTES + ",128}");

    /** @throws Damage unless it is what {@link #toJson} gave for this id */
    static KeySlot of(String id, BsonDocument stored) {
        try {
            if (!text(stored, "kdf").equals(Derivation.NAME)) {
                throw new Damage("this shardkit does not know the kdf '" + text(stored, "kdf") + "'");
            }
            KeyCost cost = new KeyCost(
                    stored.getInt32("memoryMiB").getValue(),
                    stored.getInt32("passes").getValue());
            KeySlot slot = new KeySlot(
                    id,
                    text(stored, "key"),
                    Instant.parse(text(stored, "added")),
                    new Derivation(cost, hex(stored, "salt")),
                    hex(stored, "wrapped"));
            if (!slot.checksum().equals(text(stored, "checksum"))) {
                throw new Damage("it fails its checksum");
            }
            return slot;
        } catch (BSONException | DateTimeException | IllegalArgumentException e) {
            throw new Damage(Words.message(e).replaceFirst("\\.$", ""));
        }
    }

    private static String hex(BsonDocument stored, String field) {
        if (!HEX.matcher(text(stored, field)).matches()) {
            throw new Damage("its field '" + field + "' is not valid");
        }
        return text(stored, field);
    }

    KeySlot holding(String wrapped) {
        return new KeySlot(id, key, added, derivation, wrapped);
    }

    /** What the wrapped key is bound to. */
    String subject() {
        KeyCost cost = derivation.cost();
        return Layout.key(id) + " " + key + " " + added + " " + Derivation.NAME + " " + cost.memoryMib() + " "
                + cost.passes() + " " + derivation.salt();
    }

    BsonDocument toJson() {
        return doc(
                "key", key,
                "added", added.toString(),
                "kdf", Derivation.NAME,
                "memoryMiB", derivation.cost().memoryMib(),
                "passes", derivation.cost().passes(),
                "salt", derivation.salt(),
                "wrapped", wrapped,
                "checksum", checksum());
    }

    /** Protects nothing. It tells a damaged slot from a wrong passphrase. */
    private String checksum() {
        CRC32C crc = new CRC32C();
        crc.update((subject() + " " + wrapped).getBytes(UTF_8));
        return HexFormat.of().toHexDigits((int) crc.getValue());
    }
}
