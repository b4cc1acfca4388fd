package dev.shardkit.it.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.it.Cli;
import dev.shardkit.it.faults.Launched;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Plugins in an installed package. The example is the one in docs/plugins.md, built by that page's own commands. */
class PluginIT {
    private static final Path ROOT = Path.of(System.getProperty("shardkit.root"));

    @TempDir
    static Path folder;

    @BeforeAll
    static void install() {
        run("mkdir \"$home\" && tar -xzf '%s'/cli/target/shardkit-*.tar.gz -C \"$home\" --strip-components 1"
                        .formatted(ROOT))
                .succeeded();
    }

    @Test
    void aJarDroppedIntoThePackageIsFound() throws IOException {
        String init = "VAULT_ROOT=vault \"$home/bin/shardkit\" init --no-encryption --repo vault://nightly";
        run(init).failed("No installed plugin", "vault://");
        Files.writeString(folder.resolve("VaultProvider.java"), example("java"));

        run(example("sh")).succeeded();

        run(init).succeeded();
        assertThat(folder.resolve("vault/nightly/shardkit.json")).exists();
        run("mkdir \"$home/plugins/vault\" && mv \"$home/plugins/vault.jar\" \"$home/plugins/vault\" && " + init + "-2")
                .succeeded();
        assertThat(folder.resolve("vault/nightly-2/shardkit.json")).exists();
    }

    @Test
    void aPluginsFolderIsOnTheClassPathOnlyWhenItCanBeUsed() throws IOException {
        Path java = Files.createDirectories(folder.resolve("jdk/bin")).resolve("java");
        Files.writeString(java, "#!/bin/sh\necho \"$@\"\n");
        assertThat(java.toFile().setExecutable(true)).isTrue();
        String shardkit = "JAVA_HOME=jdk \"$home/bin/shardkit\" ";

        assertThat(run(shardkit + "list --repo s3").out()).contains("/lib/*").doesNotContain("plugins/s3");
        assertThat(run(shardkit + "list --repo=S3://b").out()).contains("plugins/s3/*");
        assertThat(run("SHARDKIT_REPO=s3://b " + shardkit + "list").out()).contains("plugins/s3/*");
        assertThat(run(shardkit + "schedule").out()).contains("plugins/s3/*");
    }

    private static String example(String language) throws IOException {
        return Pattern.compile("(?s)```" + language + "\n(.*?)```")
                .matcher(Files.readString(ROOT.resolve("docs/plugins.md")))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
    }

    private static Cli.Result run(String script) {
        return Launched.shell(
                "set -e; cd '%s'; home=\"$PWD/my shardkit\"; PATH='%s/bin':$PATH; export SHARDKIT_CACHE=cache\n%s"
                        .formatted(folder, System.getProperty("java.home"), script));
    }
}
