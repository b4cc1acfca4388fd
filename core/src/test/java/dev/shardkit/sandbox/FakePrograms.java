package dev.shardkit.sandbox;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** Shell scripts that stand in for servers and installers. */
final class FakePrograms {
    private FakePrograms() {}

    static Path script(Path file, String body) throws IOException {
        Files.createDirectories(file.getParent());
        Files.writeString(file, "#!/bin/sh\n" + body + "\n");
        return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    }

    static Path servers(Path folder, String version) throws IOException {
        script(folder.resolve("mongod"), "echo 'db version v" + version + "'");
        script(folder.resolve("mongos"), "echo 'mongos version v" + version + "'");
        return folder;
    }
}
