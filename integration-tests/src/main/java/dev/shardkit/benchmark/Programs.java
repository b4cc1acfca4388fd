package dev.shardkit.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.shardkit.sandbox.CondaForge;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The programs that are timed, and what each says its version is. */
record Programs(String shardkit, String mongodump, String mongorestore, String zstd, List<String> versions) {
    private static final String TOOLS_VERSION = "100.13.0";
    private static final String ZSTD_VERSION = "1.5.7";

    static Programs find(boolean withShardkit) throws IOException, InterruptedException {
        String shardkit = Path.of(System.getProperty("shardkit.root", "."), "bin", "shardkit")
                .toString();
        String mongodump = installed("mongodump", "mongo-tools", TOOLS_VERSION);
        String mongorestore = installed("mongorestore", "mongo-tools", TOOLS_VERSION);
        String zstd = installed("zstd", "zstd", ZSTD_VERSION);
        var versions =
                new ArrayList<>(List.of(version(mongodump), version(mongorestore), "zstd " + version(zstd, "-q")));
        if (withShardkit) {
            // This also has the launcher do its first build now, and not in a timed run.
            versions.add(0, version(shardkit));
        }
        return new Programs(shardkit, mongodump, mongorestore, zstd, versions);
    }

    static String installed(String name, String packageName, String version) {
        return Objects.requireNonNull(CondaForge.program(name, packageName, version, Benchmark.PROGRESS)
                        .block())
                .toString();
    }

    private static String version(String... program) throws IOException, InterruptedException {
        var command = new ArrayList<>(List.of(program));
        command.add("--version");
        Process process =
                new ProcessBuilder(command).redirectError(Redirect.INHERIT).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.waitFor() != 0) {
            throw new ShardkitException(String.join(" ", command) + " failed.");
        }
        return output.lines().findFirst().orElse("").replace(" version:", "");
    }
}
