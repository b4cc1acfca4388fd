package dev.shardkit.sandbox;

import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;

/** Takes mongod and mongos out of an official archive. Nothing else is written, and no entry chooses where. */
final class ServerArchive {
    private static final Set<String> PROGRAMS = Set.of("mongod", "mongos");

    private ServerArchive() {}

    static void unpack(Path archive, Path bin) throws IOException {
        Folders.createPrivate(bin);
        try (InputStream file = Files.newInputStream(archive);
                var tar = new TarArchiveInputStream(new GZIPInputStream(file, 1 << 16))) {
            for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
                Path path = Path.of(entry.getName()).normalize();
                if (path.isAbsolute() || path.startsWith("..")) {
                    throw refusal("its entry " + entry.getName() + " points out of its folder");
                }
                String name = String.valueOf(path.getFileName());
                boolean plainFile = entry.isFile() && !entry.isSymbolicLink() && !entry.isLink();
                if (plainFile && PROGRAMS.contains(name) && path.endsWith("bin/" + name)) {
                    Files.copy(tar, bin.resolve(name));
                    Files.setPosixFilePermissions(bin.resolve(name), PosixFilePermissions.fromString("rwx------"));
                }
            }
        }
        if (!PROGRAMS.stream().map(bin::resolve).allMatch(Files::exists)) {
            throw refusal("it lacks bin/mongod or bin/mongos");
        }
    }

    private static ShardkitException refusal(String reason) {
        return new ShardkitException(
                "The download is not a MongoDB server archive: " + reason + ". Check SHARDKIT_MONGODB_MIRROR.");
    }
}
