package dev.shardkit.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where the backups are. */
final class RepositoryOption {
    @Option(names = "--repo", paramLabel = "FOLDER", description = "The repository. Default: SHARDKIT_REPO.")
    private @Nullable String location;

    String location(JobCommand command) {
        return command.required(location, "--repo", "SHARDKIT_REPO");
    }
}
