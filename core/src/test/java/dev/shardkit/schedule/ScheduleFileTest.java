package dev.shardkit.schedule;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.mongodb.ReadPreference;
import dev.shardkit.backup.BackupRequest;
import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Connection;
import dev.shardkit.cluster.Route;
import dev.shardkit.cluster.Tls;
import dev.shardkit.prune.Retention;
import dev.shardkit.repository.Location;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.transfer.ReadOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ScheduleFileTest {
    private static final String URI = "mongodb://backup:hunter2@db1,db2/?replicaSet=rs";
    private static final Map<String, String> ENVIRONMENT =
            Map.of("SHARDKIT_URI", URI, "SHARDKIT_REPO", "/backups", "KEY", "key pass");
    private static final String SHORT = """
            # Nightly
            include:
              - müller
            full: 0 2 * * *
            prune:
              cron: "30 4 * * *"   # after the backup
              keep-daily: 7
            """;

    @TempDir
    Path folder;

    private ScheduleRequest read(byte[] content) throws IOException {
        return ScheduleFile.read(Files.write(folder.resolve("shardkit.yaml"), content), ENVIRONMENT);
    }

    private ScheduleRequest read(String content) throws IOException {
        return read(content.getBytes(UTF_8));
    }

    @Test
    void readsEveryKey() throws IOException {
        Files.writeString(folder.resolve("uri"), "\uFEFFmongodb://u:long%40secret@other \r\n\r\n");
        Files.writeString(folder.resolve("phrase"), "open sesame\n");
        Files.writeString(folder.resolve("shard"), "ends with a space \r\n");
        Path pem = Files.writeString(folder.resolve("a.pem"), "");
        ScheduleRequest request = read("""
                name: shop
                uri-file: uri
                repo: backups
                passphrase-file: phrase
                include: [shop, no, 010, 1.10, "null"]
                exclude: '*.cache'
                route: Direct
                read-preference: secondary-preferred
                max-rate: 50 MB/s
                range-size: 1MiB
                parallel: 3
                max-chain: 200
                skip-search-indexes: yes
                tls-ca-file: a.pem
                tls-certificate-key-file: a.pem
                tls-key-password-env: KEY
                shard-user: local
                shard-password-file: shard
                time-zone: Europe/Berlin
                full: "@weekly"
                incremental: 0,30 * * * *
                follow: On
                prune: {cron: "30 4 * * *", keep-last: 1, keep-daily: 2, keep-weekly: 3, keep-monthly: 4, keep-window: 2d}
                retry: {first: 30s, longest: 10min}
                time-limit: 6h
                """);
        assertThat(request.backup())
                .isEqualTo(BackupRequest.of(
                                new Connection(
                                        "mongodb://u:long%40secret@other",
                                        new Tls(pem, pem, "key pass"),
                                        new Connection.Login("local", "ends with a space ", "admin")),
                                Location.of(folder.resolve("backups").toString())
                                        .withPassphrase("open sesame"))
                        .withSelection(Selection.of(List.of("shop", "no", "010", "1.10", "null"), List.of("*.cache")))
                        .withReading(new ReadOptions(
                                Route.DIRECT, ReadPreference.secondaryPreferred(), 50_000_000, 1 << 20, 3))
                        .withMaxChain(200)
                        .withSkipSearchIndexes(true));
        assertThat(request.times()).hasToString("{FULL=@weekly, INCREMENTAL=0,30 * * * *, PRUNE=30 4 * * *}");
        assertThat(request.follow()).isTrue();
        assertThat(request.retention())
                .isEqualTo(new Retention(1, 2, 3, 4, Duration.ofDays(2), ZoneId.of("Europe/Berlin")));
        assertThat(request.backoff()).isEqualTo(new Backoff(Duration.ofSeconds(30), Duration.ofMinutes(10)));
        assertThat(request.timeLimit()).isEqualTo(Duration.ofHours(6));
        assertThat(request.hosts()).isEqualTo("other");
        assertThat(request.alerting().secrets().redact("open sesame, key pass, long%40secret"))
                .isEqualTo("***, ***, ***");
        assertThat(request.toString()).doesNotContain("sesame", "secret@", "key pass", "a space");
    }

    static Stream<byte[]> asEditorsSaveIt() {
        return Stream.of(
                SHORT.getBytes(UTF_8),
                SHORT.strip().getBytes(UTF_8),
                ("\uFEFF" + SHORT.replace("\n", "\r\n")).getBytes(UTF_8),
                SHORT.replace("\n", "\r").getBytes(UTF_8),
                ("\uFEFF" + SHORT.replace("\n", "\r\n")).getBytes(UTF_16LE),
                ("\uFEFF" + SHORT).getBytes(UTF_16BE),
                ("---\n" + SHORT.replace("\n", "  \n") + "...\n").getBytes(UTF_8),
                SHORT.replace("0 2 *", "0\t2\u00a0 *").getBytes(UTF_8));
    }

    @ParameterizedTest
    @MethodSource("asEditorsSaveIt")
    void readsTheSameHoweverItWasSaved(byte[] content) throws IOException {
        ScheduleRequest request = read(content);
        assertThat(request.backup().selection()).isEqualTo(Selection.including("müller"));
        assertThat(request.backup().source().uri()).isEqualTo(URI);
        assertThat(request.times()).hasToString("{FULL=0 2 * * *, PRUNE=30 4 * * *}");
        assertThat(request.retention().daily()).isEqualTo(7);
    }

    @Test
    void refusesAnEncodingThatItWouldHaveToGuess() {
        for (var charset : List.of(ISO_8859_1, UTF_16LE)) {
            assertThatThrownBy(() -> read(SHORT.getBytes(charset))).hasMessageContaining("Save the file as UTF-8");
        }
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                arguments("incremntal: 0 * * * *", 2, "nearest valid key is 'incremental'"),
                arguments("repository: x", 2, "nearest valid key is 'repo'"),
                arguments("timeZone: UTC", 2, "nearest valid key is 'time-zone'"),
                arguments("prune:\n  keep_dayly: 7", 3, "nearest valid key is 'keep-daily'"),
                arguments("prune:\n  schedule: x", 3, "nearest valid key is 'cron'"),
                arguments("prune:\n  cron: 0 4 * * *\nkeep-daily: 7", 4, "belongs under prune"),
                arguments("include: a\ninclude: b", 3, "already set in line 2"),
                arguments("prune:\n\tcron: 0 4 * * *", 3, "tab"),
                arguments("prune:\n\u00a0\u00a0cron: 0 4 * * *", 3, "no-break space"),
                arguments("name:\u00a0shop\nrepo: r", 2, "no-break space"),
                arguments("```", 2, "fence"),
                arguments("full: */5 * * * *", 2, "needs quotes"),
                arguments("full: * * * * *", 2, "needs quotes"),
                arguments("full: @daily", 2, "needs quotes"),
                arguments("exclude:\n  - a\n  - *.cache", 4, "needs quotes"),
                arguments("exclude: [a, *.cache]", 2, "needs quotes"),
                arguments("exclude: a, b", 2, "as a list"),
                arguments("exclude:\n  - a\n    - b", 3, "runs on"),
                arguments("exclude: \"a.b\\*\"", 2, "single quotes"),
                arguments("include:", 2, "no value"),
                arguments("include: []", 2, "no value"),
                arguments("full: \"0 2 * * *\nname: x", 2, "not closed"),
                arguments("repo: \u201c/backups\u201d", 2, "typographic"),
                arguments("repo: ${HOME}/backups", 2, "not expanded"),
                arguments("full: 0 25 * * *", 2, "'25' is not an hour"),
                arguments("time-zone: Europe/Berln", 2, "Europe/Berlin."),
                arguments("skip-search-indexes: y", 2, "neither true nor false"),
                arguments("prune:\n  cron: 0 4 * * *\n  keep-daily: 010", 4, "octal"),
                arguments("prune:\n  cron: 0 4 * * *\n  keep-daily: no", 4, "whole number"),
                arguments("prune:\n  cron: 0 4 * * *\n  keep-window: 1:30", 4, "length of time"),
                arguments("prune:\n  cron: 0 4 * * *", 2, "needs a rule"),
                arguments("prune:\n  keep-last: 1", 2, "needs a cron"),
                arguments("prune: 0 4 * * *", 2, "Its keys: cron"),
                arguments("retry: {first: 2h}", 2, "no longer than"),
                arguments("max-rate: 50", 2, "unit"),
                arguments("tls-ca-file: nowhere.pem", 2, "nowhere.pem"),
                arguments("shard-user: local", 2, "needs shard-password-file"),
                arguments("---\nfull: 0 2 * * *", 2, "second document"),
                arguments("passphrase: hunter2", 2, "Use passphrase-file or passphrase-env"),
                arguments("passphrase:hunter2\nname: x", 2, "space after the colon"),
                arguments("passphrase: *hunter2", 2, "needs quotes"),
                arguments("passphrase-env: hunter2", 2, "no environment variable"),
                arguments("passphrase-file: hunter2", 2, "no such file"),
                arguments("uri: " + URI, 2, "password does not belong"),
                arguments("uri: mongodb://db/?tlsCertificateKeyFilePassword=hunter2", 2, "password does not belong"),
                arguments("uri: mongodb+srv://u:hunter2?x@db.example.com", 2, "not a connection string"),
                arguments("uri: mongodb://u:hunter2/x@db", 2, "not a connection string"),
                arguments("uri-file: " + URI, 2, "no such file"),
                arguments("uri-env: KEY", 2, "not a connection string"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void namesTheLineOfAMistakeAndNeverASecret(String lines, int line, String words) {
        assertThatThrownBy(() -> read("follow: true\n" + lines + "\n"))
                .isInstanceOf(ShardkitException.class)
                .hasMessageContainingAll("line " + line + ":", words)
                .hasMessageNotContaining("hunter2")
                .hasNoCause();
    }

    @Test
    void refusesASecretFileThatIsNotOneLineOfText() throws IOException {
        List<byte[]> contents = List.of(
                new byte[0],
                "\n".getBytes(UTF_8),
                "hunter2\nhunter2".getBytes(UTF_8),
                "\uFEFFhunter2".getBytes(UTF_16LE),
                "hunter2".getBytes(UTF_16LE),
                "hunter2é".getBytes(ISO_8859_1));
        for (byte[] content : contents) {
            Files.write(folder.resolve("secret"), content);
            assertThatThrownBy(() -> read("follow: true\nshard-user: local\nshard-password-file: secret"))
                    .hasMessageContaining("line 3: shard-password-file: ")
                    .hasMessageNotContaining("hunter2");
        }
    }

    @Test
    void anEmptyPassphraseVariableDoesNotMeanNoEncryption() throws IOException {
        Path file = Files.writeString(folder.resolve("shardkit.yaml"), "uri: mongodb://db\nrepo: r\nfollow: true");
        assertThatThrownBy(() -> ScheduleFile.read(file, Map.of("SHARDKIT_PASSPHRASE", "")))
                .hasMessageContaining("SHARDKIT_PASSPHRASE: it is empty");
    }

    @Test
    void findsAnInvisibleCharacterThatTheParserTripsOverOnlyInTheNextLine() {
        assertThatThrownBy(() -> read("name:\u00a0shop\nrepo: r")).hasMessageContainingAll("line 1:", "no-break");
    }

    @Test
    void refusesAFileWithNothingToDo() {
        assertThatThrownBy(() -> read("# later\n")).hasMessageContaining("empty");
        assertThatThrownBy(() -> read("follow: no\n")).hasMessageContaining("nothing to do");
    }
}
