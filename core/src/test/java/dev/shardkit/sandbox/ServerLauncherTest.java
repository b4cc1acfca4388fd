package dev.shardkit.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shardkit.sandbox.SandboxServer.Role;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The servers here are scripts, which print what a mongod would and open no port. */
@Timeout(30)
class ServerLauncherTest {
    private static final String LISTEN =
            "echo '{\"t\":0,\"s\":\"I\",\"msg\":\"Waiting for connections\"}'; exec sleep 60";

    @TempDir
    Path folder;

    private Workspace workspace;

    @BeforeEach
    void createWorkspace() {
        workspace = new Workspace(folder);
    }

    @AfterEach
    void closeWorkspace() {
        workspace.close();
    }

    @Test
    void aLostRaceForAPortCostsAnotherTry() throws IOException {
        SandboxServer server = start(SandboxSpec.standalone(), """
                case "$*" in *--port=1|*--port=2) echo 'Address already in use'; exit 48;; esac
                """ + LISTEN);

        assertThat(server.port()).isEqualTo(3);
        assertThat(server.isAlive()).isTrue();
    }

    @Test
    void aFailedStartGivesTheFirstErrorOfTheLog() {
        assertThatThrownBy(() -> start(SandboxSpec.standalone(), """
                echo '{"t":0,"s":"I","msg":"Starting"}'
                echo '{"t":0,"s":"E","msg":"Cannot write","attr":{"error":"No space left on device"}}'
                echo '{"t":0,"s":"F","msg":"Aborting"}'
                exit 14
                """))
                .hasMessage(
                        "The sandbox server mongod stopped with exit code 14: Cannot write {\"error\": \"No space left on device\"}");
    }

    @Test
    void aRestartIsNotFooledByTheLogOfTheRunBefore() throws IOException {
        SandboxServer server = start(SandboxSpec.standalone(), """
                [ -e "$0.ran" ] && { sleep 0.3; echo 'damaged data'; exit 1; }
                touch "$0.ran"
                """ + LISTEN);

        assertThatThrownBy(() -> server.restart().block()).hasMessageEndingWith("exit code 1: damaged data");
    }

    @Test
    void aStepThatNeverEndsIsNamedWithItsServer() throws IOException {
        SandboxSpec spec = SandboxSpec.standalone();
        int port = Ports.free();
        SandboxServer server = start(spec, LISTEN, () -> port);
        Admin admin = new Admin(Access.to(spec), Duration.ofSeconds(1));

        assertThatThrownBy(() -> admin.makePrimary(server).block())
                .hasMessageStartingWith(
                        "The sandbox server mongod at 127.0.0.1:" + port + " did not become primary in 1 s.");
    }

    @Test
    void secretsArePrivateAndStayOffTheCommandLine() throws IOException {
        SandboxServer server = start(SandboxSpec.standalone().withAuth("root", "hunter2"), "echo \"$@\"; " + LISTEN);

        Path keyFile = workspace.folder().resolve("keyfile");
        assertThat(server.logFile())
                .content()
                .contains("--keyFile=" + keyFile)
                .doesNotContain("hunter2", Files.readString(keyFile));
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(keyFile)))
                .isEqualTo("rw-------");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(workspace.folder())))
                .isEqualTo("rwx------");
    }

    @Test
    void aParameterReachesTheServerAsItWasGiven() throws IOException {
        String value = "a b; $(echo c) '*'";
        SandboxServer server =
                start(SandboxSpec.standalone().withParameter("name", value), "printf '%s\\n' \"$@\"; " + LISTEN);

        assertThat(Files.readAllLines(server.logFile())).contains("name=" + value);
    }

    private SandboxServer start(SandboxSpec spec, String mongod) throws IOException {
        return start(spec, mongod, new AtomicInteger()::incrementAndGet);
    }

    private SandboxServer start(SandboxSpec spec, String mongod, IntSupplier ports) throws IOException {
        FakePrograms.script(folder.resolve("mongod"), mongod);
        var binaries = new ServerBinaries(folder, "7.0.34");
        return ServerLauncher.prepare(spec, binaries, workspace, Access.to(spec), ports)
                .mongod(Role.STANDALONE, null, 0)
                .block();
    }
}
