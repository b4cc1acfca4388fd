package dev.shardkit.repository;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.text.Normalizer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A secret that opens a repository. It must be the same on the day of a restore, whichever system it is then typed or
 * saved on. So what cannot be seen does not count: a byte order mark, white space at either end, and how accents and
 * spaces are encoded. What could not be typed again is refused.
 */
public final class Passphrase {
    private static final int MOST_BYTES = 4096;
    private static final Pattern SPACE = Pattern.compile("\\p{Zs}");
    private static final Pattern LINE_BREAK = Pattern.compile("\\R");

    /** Java puts U+FFFD for each byte that it cannot decode, so that different passphrases would become one. */
    private static final Pattern NOT_TEXT = Pattern.compile("[\\p{Cc}\\p{Cs}\\uFFFD&&[^\\t]]");

    private final byte[] bytes;
    private final Map<Derivation, byte[]> keys = new ConcurrentHashMap<>();

    private Passphrase(byte[] bytes) {
        this.bytes = bytes;
    }

    /** @throws ShardkitException if it is empty, or is not one line of text */
    public static Passphrase of(String text) {
        return of(text, "The passphrase");
    }

    /** @param what names the passphrase in a refusal, as in "The passphrase in SHARDKIT_PASSPHRASE" */
    public static Passphrase of(String text, String what) {
        String spaced = SPACE.matcher(text.replace("\uFEFF", "")).replaceAll(" ");
        String line = Normalizer.normalize(spaced.strip(), Normalizer.Form.NFC);
        if (line.isEmpty()) {
            throw new ShardkitException(what + " is empty.");
        }
        if (LINE_BREAK.matcher(line).find()) {
            throw new ShardkitException(what + " has more than one line. Keep only the passphrase itself.");
        }
        if (NOT_TEXT.matcher(line).find()) {
            throw notText(what);
        }
        return new Passphrase(line.getBytes(UTF_8));
    }

    /** Reads a file, or a pipe, that holds the passphrase in UTF-8 and nothing else. */
    public static Passphrase read(Path file) {
        String what = "The passphrase in " + file;
        try (InputStream in = Files.newInputStream(file)) {
            byte[] content = in.readNBytes(MOST_BYTES + 1);
            if (content.length > MOST_BYTES) {
                throw new ShardkitException(
                        what + " is longer than " + Words.count(MOST_BYTES, "byte") + ". Is that the right file?");
            }
            return of(UTF_8.newDecoder().decode(ByteBuffer.wrap(content)).toString(), what);
        } catch (CharacterCodingException e) {
            throw notText(what);
        } catch (IOException e) {
            // Neither the name nor the cause is passed on, since the name may be the passphrase itself.
            throw new ShardkitException(
                    "Cannot read the passphrase file: " + Words.reason(e).replace(file.toString(), "its name")
                            + ". Give the name of a file that holds the passphrase.");
        }
    }

    private static ShardkitException notText(String what) {
        return new ShardkitException(
                what + " is not plain text in UTF-8. Give it in that encoding, without control characters.");
    }

    /** Slow only the first time, so that a process which opens a repository often does not pay each time. */
    byte[] key(Derivation derivation) {
        return keys.computeIfAbsent(derivation, first -> first.apply(bytes));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Passphrase that && MessageDigest.isEqual(bytes, that.bytes);
    }

    /** The same for all, so that it tells nothing about any. */
    @Override
    public int hashCode() {
        return 0;
    }

    @Override
    public String toString() {
        return "***";
    }
}
