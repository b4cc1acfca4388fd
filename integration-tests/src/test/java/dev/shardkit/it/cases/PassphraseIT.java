package dev.shardkit.it.cases;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.shardkit.it.Cli;
import dev.shardkit.it.faults.Launched;
import dev.shardkit.support.Words;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** {@code init}, {@code passphrase}, and the ways to give one. No server takes part. */
class PassphraseIT {
    private static final String VARIABLE = "SHARDKIT_PASSPHRASE";

    @TempDir
    Path folder;

    @Test
    void initEncryptsUnlessItIsToldNotTo() {
        run(null, "init").wrongUsage("--no-encryption");
        run("one", "init", "--no-encryption").wrongUsage("so was a passphrase");
        run("one", "init", "--kdf-memory", 1).wrongUsage("19 to 128 MiB");
        run("", "init").failed(VARIABLE + " is empty");
        assertThat(repository()).doesNotExist();

        assertThat(changed(run("one", "init", "--json", "--kdf-memory", 20, "--kdf-passes", 3)))
                .isTrue();
        assertThat(changed(run("one", "init", "--json"))).isFalse();
        run("two", "init").failed("Wrong passphrase");
        run(null, "init", "--no-encryption").failed("is encrypted");
        assertThat(run("one", "passphrase", "list").succeeded().out()).contains("20 MiB, 3 passes");
    }

    @Test
    void aMissingWrongOrNeedlessPassphraseIsAnError() throws IOException {
        run("one", "init").succeeded();
        run(null, "list").failed("is encrypted", VARIABLE, "--passphrase-file");
        Cli.Result wrong = run("SEKRET", "list", "--json").failed("Wrong passphrase");
        assertThat(wrong.out() + wrong.err()).contains("\"ok\": false").doesNotContain("SEKRET");
        run("wrong", "list", "--passphrase-file", Files.writeString(folder.resolve("file"), "\uFEFFone\r\n"))
                .succeeded();

        Files.writeString(repository().resolve("shardkit.json"), "{\"format\": 1, \"encryption\": \"none\"}\n");
        run("one", "list").failed("is not encrypted", "has been replaced");
        run(null, "passphrase", "list").failed("has no passphrases");
    }

    @Test
    void passphrasesComeAndGoButTheLastStays() {
        run("one", "init").succeeded();
        String first = ids("one").get(0);
        run("one", "passphrase", "remove", first).failed("the only passphrase");
        run("one", "passphrase", "add").wrongUsage("--new-passphrase-file");
        add("one", "").failed("SHARDKIT_NEW_PASSPHRASE is empty");
        add("two", "two").failed("Wrong passphrase");

        assertThat(changed(add("one", "two"))).isTrue();
        assertThat(changed(add("one", "two"))).isFalse();
        assertThat(ids("two")).hasSize(2).contains(first);
        run("one", "passphrase", "remove", first).failed("the passphrase that you gave");
        assertThat(run("two", "passphrase", "remove", "SEKRET").failed(first).err())
                .doesNotContainIgnoringCase("SEKRET");

        run("two", "passphrase", "remove", first).succeeded();
        run("one", "list").failed("Wrong passphrase");
        assertThat(ids("two")).hasSize(1).doesNotContain(first);
    }

    @Test
    void aDamagedSlotIsReportedAndCanBeRemoved() throws IOException {
        run("one", "init").succeeded();
        String first = ids("one").get(0);
        add("one", "two").succeeded();
        Files.writeString(repository().resolve("keys").resolve(first), "{");

        run("two", "list").succeeded();
        run("one", "list").failed(first + " is damaged");
        run("two", "passphrase", "list").failed(first + " is damaged");
        run("two", "passphrase", "remove", first).succeeded();
        assertThat(ids("two")).hasSize(1);
    }

    @Test
    @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void aTerminalIsAskedAndShowsNothing() throws IOException, InterruptedException {
        assumeTrue(Launched.system("script", "--version"), "needs script, from util-linux");
        Path out = folder.resolve("out");

        assertThat(onTerminal("init", "s\u00e9same", "other")).contains("differ");
        assertThat(repository()).doesNotExist();
        assertThat(onTerminal("init", "s\u00e9same", "s\u00e9same"))
                .contains("is now an encrypted repository")
                .doesNotContain("s\u00e9same");
        onTerminal("list --json >" + Words.forShell(out), "s\u00e9same");

        assertThat(out).content().contains("\"ok\": true");
        run("s\u00e9same", "list").succeeded();
    }

    /** Types each answer once it has been asked for, and gives all that the terminal showed. */
    private String onTerminal(String command, String... answers) throws IOException, InterruptedException {
        Path launcher = Path.of(System.getProperty("shardkit.root"), "bin", "shardkit");
        ProcessBuilder builder = new ProcessBuilder(
                        "script", "-qc", Words.forShell(launcher) + " " + command, "/dev/null")
                .redirectErrorStream(true);
        builder.environment()
                .putAll(Map.of(
                        "TERM",
                        "xterm",
                        "LC_ALL",
                        "C.UTF-8",
                        "SHARDKIT_REPO",
                        repository().toString()));
        Process process = builder.start();
        ByteArrayOutputStream shown = new ByteArrayOutputStream();
        int asked = 0;
        for (int next; (next = process.getInputStream().read()) >= 0; ) {
            shown.write(next);
            if (asked < answers.length && shown.toString(UTF_8).matches("(?s).*(assphrase|again): ")) {
                process.getOutputStream().write((answers[asked++] + "\n").getBytes(UTF_8));
                process.getOutputStream().flush();
            }
        }
        process.waitFor();
        return shown.toString(UTF_8);
    }

    private Path repository() {
        return folder.resolve("repository");
    }

    private Cli.Result run(String passphrase, Object... words) {
        return Cli.runWith(
                passphrase == null ? Map.of() : Map.of(VARIABLE, passphrase), List.of(words), "--repo", repository());
    }

    private Cli.Result add(String passphrase, String another) {
        return Cli.runWith(
                Map.of(VARIABLE, passphrase, "SHARDKIT_NEW_PASSPHRASE", another),
                List.of("passphrase", "add", "--json", "--repo", repository()));
    }

    private List<String> ids(String passphrase) {
        BsonDocument listed =
                run(passphrase, "passphrase", "list", "--json").succeeded().json();
        return listed.getArray("passphrases").stream()
                .map(entry -> entry.asDocument().getString("id").getValue())
                .toList();
    }

    private static boolean changed(Cli.Result result) {
        return result.succeeded().json().getBoolean("changed").getValue();
    }
}
