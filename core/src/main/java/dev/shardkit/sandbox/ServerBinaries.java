package dev.shardkit.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A folder with a mongod, and the version that it reports. */
record ServerBinaries(Path folder, String version) {
    private static final Pattern VERSION = Pattern.compile("db version v(\\d+\\.\\d+\\.\\d+\\S*)");

    /** Runs mongod, which also shows that it can run on this machine. */
    static ServerBinaries in(Path folder) throws IOException {
        Path mongod = folder.resolve("mongod");
        Process process = new ProcessBuilder(mongod.toString(), "--version")
                .redirectErrorStream(true)
                .start();
        try (InputStream out = process.getInputStream()) {
            String output = new String(out.readAllBytes(), UTF_8);
            Matcher version = VERSION.matcher(output);
            if (!version.find()) {
                throw new ShardkitException(mongod + " does not run here ("
                        + output.lines().findFirst().orElse("it printed nothing")
                        + "). Set SHARDKIT_MONGODB_BIN to a folder with a mongod and a mongos that do.");
            }
            return new ServerBinaries(folder, version.group(1));
        } finally {
            process.destroyForcibly();
        }
    }

    static boolean isSupported(String version) {
        return major(version) >= 7;
    }

    static int major(String version) {
        return Integer.parseInt(version.substring(0, version.indexOf('.')));
    }

    Path mongod() {
        return folder.resolve("mongod");
    }

    Path mongos() {
        return folder.resolve("mongos");
    }
}
