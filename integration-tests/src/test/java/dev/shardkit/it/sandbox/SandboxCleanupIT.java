package dev.shardkit.it.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.sandbox.Sandbox;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.Disposable;

/** However a sandbox ends, it leaves no process and no file. */
@Timeout(600)
class SandboxCleanupIT {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private Path parent;

    @BeforeEach
    void chooseANameThatAShellWouldMisread(@TempDir Path temporary) throws IOException {
        parent = Files.createDirectory(temporary.resolve("it's a \"$HOME\" *"));
    }

    @AfterEach
    void stopWhatAFailedTestLeft() {
        processes().forEach(ProcessHandle::destroyForcibly);
    }

    @Test
    void onClose() {
        Sandbox sandbox = Sandbox.start(spec(), JobListener.SILENT).block();
        sandbox.servers().get(0).restart().block();
        assertThat(parent).isNotEmptyDirectory();

        sandbox.close();

        assertNothingIsLeft();
        assertThat(sandbox.servers())
                .noneMatch(server -> ProcessHandle.of(server.pid()).isPresent());
        assertThatThrownBy(() -> sandbox.servers().get(0).restart().block()).hasMessageContaining("closed");
    }

    @Test
    void onAFailedStartWhichNamesItsCause() {
        assertThatThrownBy(() -> Sandbox.start(spec().withRouterParameter("noSuchKnob", 1), JobListener.SILENT)
                        .block())
                .isInstanceOf(ShardkitException.class)
                .hasMessageContainingAll("mongos-0", "noSuchKnob");

        assertNothingIsLeft();
    }

    @Test
    void onACancelledStart() {
        Disposable start = Sandbox.start(spec(), JobListener.SILENT).subscribe();
        await().pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofMinutes(9))
                .until(() -> processes().size() > 1);

        start.dispose();

        await().atMost(PATIENCE).untilAsserted(this::assertNothingIsLeft);
    }

    @Test
    void onJvmExit() throws Exception {
        Process owner = startOwner();

        owner.getOutputStream().close();

        assertThat(owner.waitFor()).isZero();
        assertNothingIsLeft();
    }

    @Test
    void onSigterm() throws Exception {
        Process owner = startOwner();

        owner.toHandle().destroy();

        assertThat(owner.waitFor()).isEqualTo(128 + 15);
        assertNothingIsLeft();
    }

    @Test
    void onSigkill() throws Exception {
        Process owner = startOwner();

        owner.toHandle().destroyForcibly();

        assertThat(owner.waitFor()).isEqualTo(128 + 9);
        await().atMost(PATIENCE).untilAsserted(this::assertNothingIsLeft);
    }

    private SandboxSpec spec() {
        return SandboxOwner.spec(parent, Clusters.version());
    }

    private Process startOwner() throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        var command = new ProcessBuilder(java, SandboxOwner.class.getName(), parent.toString(), Clusters.version());
        command.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        Process owner = command.redirectError(Redirect.INHERIT).start();
        assertThat(owner.inputReader(UTF_8).readLine()).isEqualTo("ready");
        assertThat(processes()).as("the owner, its watchdog and three servers").hasSize(5);
        return owner;
    }

    private void assertNothingIsLeft() {
        assertThat(processes()).isEmpty();
        assertThat(parent).isEmptyDirectory();
    }

    /** Those whose arguments name this test's own folder. */
    private List<ProcessHandle> processes() {
        return ProcessHandle.allProcesses()
                .filter(process -> process.info().arguments().stream()
                        .flatMap(Arrays::stream)
                        .anyMatch(argument -> argument.contains(parent.toString())))
                .toList();
    }
}
