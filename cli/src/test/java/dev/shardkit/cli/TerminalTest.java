package dev.shardkit.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TerminalTest {
    @ParameterizedTest
    @CsvSource({
        "50MB, 50000000",
        "50m, 50000000",
        "50 mb, 50000000",
        "1.5GiB, 1610612736",
        "800kB/s, 800000",
        "4096, 4096"
    })
    void sizesAreReadAsTyped(String typed, long bytes) {
        assertThat(new Converters.ToBytes().convert(typed)).isEqualTo(bytes);
    }

    /** "Mb" may mean bits, a comma may be either separator, and a bare 50 surely lacks its unit. */
    @ParameterizedTest
    @ValueSource(strings = {"50Mb", "1,5MB", "50", "0", "-1MB", "fast", ""})
    void doubtfulSizesAreRefused(String typed) {
        assertThatThrownBy(() -> new Converters.ToBytes().convert(typed)).hasMessageContaining("50MB");
    }

    @Test
    void passwordsNeverReachAMessage() {
        assertThat(Console.redact("Unmatched: 'mongodb://me:p@ss@host/?tlsCertificateKeyFilePassword=other&w=1'"))
                .doesNotContain("ss@", "other")
                .contains("host", "w=1");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "backup --password SEKRET",
                "backup --password=SEKRET",
                "backup -u bob -pSEKRET",
                "backup --uri mongodb://u:p SEKRET@host",
                "restore --uri mongodb://u:p SEKRET@host"
            })
    void wrongUsageDoesNotRepeatWhatMayBeAPassword(String line) {
        ByteArrayOutputStream said = new ByteArrayOutputStream();

        assertThat(Main.run(new Console(said, said, Map.of(), false), line.split(" ")))
                .isEqualTo(2);
        assertThat(said.toString(UTF_8)).contains("--help").doesNotContain("SEKRET");
    }

    @Test
    void namesCannotSteerTheTerminal() {
        assertThat(Console.printable("a\u001b[2J\nb")).isEqualTo("a\\u001b[2J\\nb");
    }

    @Test
    void progressGivesTheRateAndTheTimeLeft() {
        assertThat(Progress.line("Backing up", 250_000_000, 1_000_000_000, Duration.ofSeconds(25), true))
                .isEqualTo("Backing up [#####---------------] 25% 250.0 MB, 10.0 MB/s, 1:15 left");
        assertThat(Progress.line("Backing up", 12, 10, Duration.ofSeconds(3), false))
                .isEqualTo("Backing up 100% 12 B, finishing 0:03");
    }
}
