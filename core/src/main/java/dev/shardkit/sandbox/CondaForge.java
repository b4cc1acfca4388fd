package dev.shardkit.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import reactor.core.publisher.Mono;

/** Installs packages from conda-forge with the machine's own micromamba, mamba or conda. */
public final class CondaForge {
    private static final int LINES_OF_CAUSE = 6;

    private final Path client;

    private CondaForge(Path client) {
        this.client = client;
    }

    /** The named program from PATH, else from the given package, which is installed into the cache on first use. */
    public static Mono<Path> program(String name, String packageName, String version, JobListener listener) {
        return Blocking.call(() -> program(Machine.current(), name, packageName, version, listener));
    }

    static Path program(Machine machine, String name, String packageName, String version, JobListener listener)
            throws IOException, InterruptedException {
        Optional<Path> present = machine.program(name);
        if (present.isPresent()) {
            return present.get();
        }
        Path prefix = new InstallCache(machine.cache())
                .get(
                        packageName + "-" + version,
                        target -> on(machine)
                                .orElseThrow(() -> new ShardkitException(
                                        name + " is not on PATH. Install it, or micromamba to fetch it."))
                                .install(packageName + "=" + version, target, listener));
        return prefix.resolve("bin").resolve(name);
    }

    static Optional<CondaForge> on(Machine machine) {
        return Stream.of("micromamba", "mamba", "conda")
                .flatMap(name -> machine.program(name).stream())
                .findFirst()
                .map(CondaForge::new);
    }

    void install(String packageSpec, Path prefix, JobListener listener) throws IOException, InterruptedException {
        listener.notice("Installing " + packageSpec + " from conda-forge into " + prefix + ". This is done once.");
        // In a workspace, so that the client cannot go on writing to the prefix after our lock on it has gone.
        try (var workspace = new Workspace(null)) {
            workspace.open();
            Path log = workspace.folder().resolve("install.log");
            List<String> command = List.of(
                    client.toString(),
                    "create",
                    "-y",
                    "-p",
                    prefix.toString(),
                    "--override-channels",
                    "-c",
                    "conda-forge",
                    packageSpec);
            if (workspace.spawn(command, log).waitFor() != 0) {
                throw new ShardkitException(client.getFileName() + " could not install " + packageSpec
                        + ". Choose a version that conda-forge has, or install it yourself and put it on PATH. It said:\n"
                        + lastLines(log));
            }
        }
    }

    private static String lastLines(Path log) throws IOException {
        List<String> lines = new String(Files.readAllBytes(log), UTF_8)
                .lines()
                .filter(line -> !line.isBlank())
                .toList();
        return String.join("\n", lines.subList(Math.max(0, lines.size() - LINES_OF_CAUSE), lines.size()));
    }
}
