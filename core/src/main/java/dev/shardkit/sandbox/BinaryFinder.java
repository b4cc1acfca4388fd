package dev.shardkit.sandbox;

import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;

/** Takes server binaries from the setting, PATH or the cache; failing those, installs them into the cache. */
record BinaryFinder(Machine machine, JobListener listener) {
    ServerBinaries find(SandboxSpec spec) throws IOException, InterruptedException {
        Optional<ServerBinaries> present = fromSetting(spec).or(() -> fromPath(spec));
        if (present.isPresent()) {
            return present.get();
        }
        String version = Objects.requireNonNullElse(spec.version(), SandboxSpec.DEFAULT_VERSION);
        Path prefix = new InstallCache(machine.cache()).get("mongodb-" + version, target -> install(version, target));
        return ServerBinaries.in(prefix.resolve("bin"));
    }

    /** A setting that is broken is an error. One of another version is passed over, so that two can be tested in a run. */
    private Optional<ServerBinaries> fromSetting(SandboxSpec spec) throws IOException {
        Path folder = machine.serverFolder().orElse(null);
        if (folder == null) {
            return Optional.empty();
        }
        if (!hasPrograms(folder, spec)) {
            throw new ShardkitException("SHARDKIT_MONGODB_BIN or shardkit.mongodb.bin names " + folder
                    + ", which lacks mongod or mongos. Name the folder that holds them, or remove the setting.");
        }
        ServerBinaries binaries = ServerBinaries.in(folder);
        if (!suits(binaries, spec)) {
            listener.notice("Not using MongoDB " + binaries.version() + " in " + folder + ", because "
                    + Objects.requireNonNullElse(spec.version(), "7.0 or later") + " is needed.");
            return Optional.empty();
        }
        return Optional.of(binaries);
    }

    private Optional<ServerBinaries> fromPath(SandboxSpec spec) {
        return machine.path().stream()
                .filter(folder -> hasPrograms(folder, spec))
                .flatMap(folder -> working(folder).stream())
                .filter(binaries -> suits(binaries, spec))
                .findFirst();
    }

    private Optional<ServerBinaries> working(Path folder) {
        try {
            return Optional.of(ServerBinaries.in(folder));
        } catch (IOException | ShardkitException broken) {
            listener.notice("Not using the mongod in " + folder + ", because it does not run.");
            return Optional.empty();
        }
    }

    private void install(String version, Path target) throws IOException, InterruptedException {
        Optional<CondaForge> conda = CondaForge.on(machine);
        if (conda.isPresent()) {
            conda.get().install("mongodb=" + version, target, listener);
        } else {
            new OfficialDownload(machine.mirror()).install(Platform.current().archive(version), target, listener);
        }
        // Before the cache takes it as complete.
        String installed = ServerBinaries.in(target.resolve("bin")).version();
        if (!installed.equals(version)) {
            throw new ShardkitException("Asked for MongoDB " + version + " but received " + installed
                    + ". Install it yourself, and set SHARDKIT_MONGODB_BIN to its folder.");
        }
    }

    private static boolean hasPrograms(Path folder, SandboxSpec spec) {
        return Machine.isProgram(folder.resolve("mongod"))
                && (spec.routers() == 0 || Machine.isProgram(folder.resolve("mongos")));
    }

    private static boolean suits(ServerBinaries binaries, SandboxSpec spec) {
        return spec.version() == null
                ? ServerBinaries.isSupported(binaries.version())
                : binaries.version().equals(spec.version());
    }
}
