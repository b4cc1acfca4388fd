package dev.shardkit.sandbox;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;

/** The settings that say where programs are and where they come from. */
final class Machine {
    private static final String OFFICIAL_DOWNLOADS = "https://fastdl.mongodb.org";

    private final Map<String, String> environment;
    private final Properties properties;

    Machine(Map<String, String> environment, Properties properties) {
        this.environment = environment;
        this.properties = properties;
    }

    static Machine current() {
        return new Machine(System.getenv(), System.getProperties());
    }

    Optional<Path> serverFolder() {
        return property("shardkit.mongodb.bin")
                .or(() -> variable("SHARDKIT_MONGODB_BIN"))
                .map(Machine::absolute);
    }

    String mirror() {
        return property("shardkit.mongodb.mirror")
                .or(() -> variable("SHARDKIT_MONGODB_MIRROR"))
                .orElse(OFFICIAL_DOWNLOADS);
    }

    Path cache() {
        return variable("SHARDKIT_CACHE")
                .map(Machine::absolute)
                .or(() -> variable("XDG_CACHE_HOME").map(home -> absolute(home).resolve("shardkit")))
                .orElseGet(() -> absolute(
                                variable("HOME").or(() -> property("user.home")).orElse("."))
                        .resolve(".cache/shardkit"));
    }

    List<Path> path() {
        return Arrays.stream(variable("PATH").orElse("").split(File.pathSeparator, -1))
                .filter(entry -> !entry.isEmpty())
                .map(Machine::absolute)
                .toList();
    }

    Optional<Path> program(String name) {
        return path().stream()
                .map(folder -> folder.resolve(name))
                .filter(Machine::isProgram)
                .findFirst();
    }

    static boolean isProgram(Path file) {
        return Files.isRegularFile(file) && Files.isExecutable(file);
    }

    private Optional<String> variable(String name) {
        return Optional.ofNullable(environment.get(name)).filter(value -> !value.isEmpty());
    }

    private Optional<String> property(String name) {
        return Optional.ofNullable(properties.getProperty(name)).filter(value -> !value.isEmpty());
    }

    private static Path absolute(String path) {
        return Path.of(path).toAbsolutePath();
    }
}
