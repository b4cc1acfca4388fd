package dev.shardkit.it.cluster;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.testcontainers.DockerClientFactory;

final class DockerEngine {
    private DockerEngine() {}

    /**
     * Whether an engine runs on this machine; a remote one could not publish ports on our loopback address.
     * Testcontainers is slow to find that there is none, so it is asked only if there is a socket.
     */
    static boolean answers() {
        return sockets().anyMatch(Files::exists)
                && DockerClientFactory.instance().isDockerAvailable();
    }

    private static Stream<Path> sockets() {
        String host = System.getenv("DOCKER_HOST");
        if (host != null) {
            return host.startsWith("unix://") ? Stream.of(Path.of(host.substring("unix://".length()))) : Stream.empty();
        }
        return Stream.of(
                Path.of("/var/run/docker.sock"), Path.of(System.getProperty("user.home"), ".docker/run/docker.sock"));
    }
}
