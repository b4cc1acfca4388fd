package dev.shardkit.repository;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shardkit.support.ShardkitException;
import dev.shardkit.verify.VerifyRequest;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PassphraseTest {
    private static final String TEXT = "caf\u00e9 au lait";

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                TEXT,
                TEXT + "\n",
                TEXT + "\r\n",
                TEXT + "\r",
                TEXT + " \r\n\r\n",
                "\n\t" + TEXT,
                "\uFEFF" + TEXT + "\r\n",
                "cafe\u0301 au lait",
                "caf\u00e9\u00a0au lait\u00a0"
            })
    void isTheSameHoweverItWasSavedOrTyped(String saved) throws IOException {
        assertThat(read(saved.getBytes(UTF_8))).isEqualTo(Passphrase.of(TEXT)).isEqualTo(Passphrase.of(saved));
    }

    @ParameterizedTest
    @ValueSource(strings = {"cafe au lait", "Caf\u00e9 au lait", "caf\u00e9  au lait", "\"" + TEXT + "\""})
    void whatCanBeSeenCounts(String other) {
        assertThat(Passphrase.of(other)).isNotEqualTo(Passphrase.of(TEXT));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "\n", " \r\n", "\uFEFF", "\u00a0"})
    void anEmptyOneIsRefused(String saved) {
        assertThatThrownBy(() -> read(saved.getBytes(UTF_8))).hasMessageContainingAll(folder.toString(), "is empty");
    }

    /** Taking the first line would make a comment, or the head of a PEM file, the passphrase. */
    @Test
    void aSecondLineIsRefused() {
        assertThatThrownBy(() -> read("# backups\nSEKRET\n".getBytes(UTF_8)))
                .hasMessageContaining("more than one line")
                .hasMessageNotContaining("SEKRET");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-16", "UTF-16LE", "windows-1252"})
    void anotherEncodingIsRefused(String encoding) {
        assertThatThrownBy(() -> read(TEXT.getBytes(Charset.forName(encoding)))).hasMessageContaining("UTF-8");
    }

    @ParameterizedTest
    @ValueSource(strings = {"caf\uFFFD", "p\0w\0", "half\ud83d"})
    void whatWasDecodedWronglyIsRefused(String text) {
        assertThatThrownBy(() -> Passphrase.of(text)).hasMessageContaining("UTF-8");
    }

    @Test
    void aFileThatCannotBeOneIsNamed() {
        assertThatThrownBy(() -> read(new byte[5000])).hasMessageContaining("longer than");
        assertThatThrownBy(() -> Passphrase.read(folder.resolve("absent")))
                .isInstanceOf(ShardkitException.class)
                .hasMessageContaining("no such file")
                .hasMessageNotContaining("absent");
    }

    @Test
    void itNeverShows() {
        Location location = Location.of("folder").withPassphrase("SEKRET");

        assertThat(VerifyRequest.of(location) + " " + location.passphrase()).doesNotContain("SEKRET");
    }

    private Passphrase read(byte[] content) throws IOException {
        return Passphrase.read(Files.write(folder.resolve("passphrase"), content));
    }
}
