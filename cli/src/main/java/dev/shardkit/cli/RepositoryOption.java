package dev.shardkit.cli;

import dev.shardkit.repository.Location;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where the backups are. */
final class RepositoryOption {
    @Option(names = "--repo", paramLabel = "FOLDER", description = "The repository. Default: SHARDKIT_REPO.")
    private @Nullable String location;

    Location location(JobCommand command) {
        return Location.of(command.required(location, "--repo", "SHARDKIT_REPO"));
    }
}
