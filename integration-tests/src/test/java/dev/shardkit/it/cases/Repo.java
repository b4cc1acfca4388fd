package dev.shardkit.it.cases;

import dev.shardkit.it.Cli;
import dev.shardkit.it.Dump;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.bson.BsonValue;

/** The commands, on one repository. */
record Repo(Path folder) {
    /** The backup that a command with {@code --json} was about. */
    static String id(Cli.Result backup) {
        return backup.succeeded().json().getDocument("backup").getString("id").getValue();
    }

    Cli.Result run(String command, Object... options) {
        return Cli.run(command, "--repo", folder, List.of(options));
    }

    Cli.Result backup(Db source, Object... options) {
        return run("backup", "--uri", source.cluster().uri(), "--include", source.name(), List.of(options));
    }

    Cli.Result restore(Db target, Object... options) {
        return run("restore", "--uri", target.cluster().uri(), List.of(options));
    }

    Cli.Result verify(Db target, Object... options) {
        return run("verify", "--against", target.cluster().uri(), List.of(options));
    }

    /** Restores, and requires both the driver and {@code verify} to find the copy equal. */
    Cli.Result assertRestores(Db target, Dump expected, Object... options) {
        Cli.Result result = restore(target, options).succeeded();
        target.dump().assertSameAs(target.sharded() ? expected : expected.unsharded());
        verify(target).succeeded();
        return result;
    }

    /** The files that hold each collection's documents, by its name within its database. */
    Map<String, List<Path>> segments() {
        Map<String, List<Path>> segments = new TreeMap<>();
        for (BsonValue shown : run("show", "--json").succeeded().json().getArray("collections")) {
            segments.put(
                    shown.asDocument().getString("name").getValue().split("\\.", 2)[1],
                    shown.asDocument().getArray("segments").stream()
                            .map(name -> folder.resolve(name.asString().getValue()))
                            .toList());
        }
        return segments;
    }

    /** Every file and folder, its own included. */
    List<Path> paths() throws IOException {
        try (Stream<Path> paths = Files.walk(folder)) {
            return paths.sorted().toList();
        }
    }
}
