package dev.shardkit.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shardkit.support.JobListener;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.publisher.Flux;

class BinaryFinderTest {
    private static final SandboxSpec ANY = SandboxSpec.sharded(1);

    @TempDir
    Path home;

    private final Map<String, String> environment = new HashMap<>();
    private final Properties properties = new Properties();
    private final Machine machine = new Machine(environment, properties);
    private final List<String> notices = new CopyOnWriteArrayList<>();
    private final JobListener listener = new JobListener() {
        @Override
        public void notice(String message) {
            notices.add(message);
        }
    };

    private Path onPath;
    private Path prefix;

    @BeforeEach
    void describeAMachineThatCannotDownload() {
        onPath = home.resolve("bin");
        prefix = home.resolve(".cache/shardkit/programs/mongodb-7.0.34");
        environment.putAll(
                Map.of("HOME", home.toString(), "PATH", onPath.toString(), "SHARDKIT_MONGODB_MIRROR", "none"));
    }

    @Test
    void thePropertyComesBeforeTheVariableAndThatBeforePath() throws Exception {
        FakePrograms.servers(onPath, "8.0.1");
        assertThat(find(ANY).version()).isEqualTo("8.0.1");

        environment.put(
                "SHARDKIT_MONGODB_BIN",
                FakePrograms.servers(home.resolve("a"), "8.0.2").toString());
        assertThat(find(ANY).version()).isEqualTo("8.0.2");

        properties.setProperty(
                "shardkit.mongodb.bin",
                FakePrograms.servers(home.resolve("b"), "8.0.3").toString());
        assertThat(find(ANY).version()).isEqualTo("8.0.3");
    }

    @Test
    void aSettingOfAnotherVersionIsPassedOverAloud() throws Exception {
        environment.put(
                "SHARDKIT_MONGODB_BIN",
                FakePrograms.servers(home.resolve("a"), "8.0.2").toString());
        FakePrograms.servers(onPath, "8.0.23");

        assertThat(find(ANY.withVersion("8.0.23")).folder()).isEqualTo(onPath);
        assertThat(notices).singleElement().asString().contains("Not using MongoDB 8.0.2 ");
    }

    @Test
    void aSettingWithNoServersIsAnError() {
        environment.put("SHARDKIT_MONGODB_BIN", home.toString());

        assertThatThrownBy(() -> find(ANY)).hasMessageContaining(home + ", which lacks mongod");
    }

    @Test
    void withOnlyAnOldServerItInstallsTheDefaultVersionOnce() throws Exception {
        FakePrograms.servers(onPath, "6.0.20");
        fakeConda();

        List<ServerBinaries> found = Flux.range(0, 3)
                .flatMap(caller -> Blocking.call(() -> find(ANY)))
                .collectList()
                .block();

        assertThat(found).hasSize(3).containsOnly(new ServerBinaries(prefix.resolve("bin"), "7.0.34"));
        assertThat(onPath.resolve("micromamba.calls"))
                .hasContent("create -y -p " + prefix + " --override-channels -c conda-forge mongodb=7.0.34");
        assertThat(notices).singleElement().asString().contains("Installing mongodb=7.0.34");
    }

    @Test
    void anInstallThatWasKilledIsDoneAgain() throws Exception {
        FakePrograms.script(prefix.resolve("bin/mongod"), "exit 1");
        fakeConda();

        assertThat(find(ANY).version()).isEqualTo("7.0.34");
    }

    @Test
    void aFailedInstallPassesOnTheReason() throws IOException {
        FakePrograms.script(onPath.resolve("conda"), "echo 'nothing provides mongodb' >&2; exit 1");

        assertThatThrownBy(() -> find(ANY))
                .hasMessageContainingAll("conda could not install mongodb=7.0.34", "nothing provides mongodb");
    }

    @Test
    void otherProgramsComeFromPathOrElseFromConda() throws Exception {
        Path zstd = FakePrograms.script(onPath.resolve("zstd"), "");
        assertThat(CondaForge.program(machine, "zstd", "zstd", "1.5.7", listener))
                .isEqualTo(zstd);
        assertThatThrownBy(() -> CondaForge.program(machine, "mongos", "mongodb", "7.0.34", listener))
                .hasMessageContaining("mongos is not on PATH");

        fakeConda();
        assertThat(CondaForge.program(machine, "mongos", "mongodb", "7.0.34", listener))
                .isExecutable()
                .startsWith(prefix);
    }

    @Test
    void theCacheFollowsItsVariables() {
        environment.put("XDG_CACHE_HOME", "/xdg");
        assertThat(machine.cache()).isEqualTo(Path.of("/xdg/shardkit"));

        environment.put("SHARDKIT_CACHE", "/own");
        assertThat(machine.cache()).isEqualTo(Path.of("/own"));
    }

    private ServerBinaries find(SandboxSpec spec) throws IOException, InterruptedException {
        return new BinaryFinder(machine, listener).find(spec);
    }

    /** It notes its arguments, and like the real one refuses a prefix that exists. */
    private void fakeConda() throws IOException {
        Files.createDirectories(onPath);
        FakePrograms.servers(onPath.resolve("micromamba.package"), "7.0.34");
        FakePrograms.script(onPath.resolve("micromamba"), """
                echo "$@" >> "$0.calls"
                sleep 0.2
                mkdir "$4" && cp -R "$0.package" "$4/bin"
                """);
    }
}
