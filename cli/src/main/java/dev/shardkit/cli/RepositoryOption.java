package dev.shardkit.cli;

import dev.shardkit.repository.Location;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Where the backups are. */
final class RepositoryOption {
    @Option(
            names = "--repo",
            paramLabel = "FOLDER",
            description = "The repository: a folder, or s3://BUCKET/PREFIX. Default: SHARDKIT_REPO.")
    private @Nullable String location;

    @Mixin
    private final PassphraseOption passphrase = new PassphraseOption();

    /** Asks for the passphrase, if the repository needs one and none was given. */
    Location location(JobCommand command) {
        return PassphraseOption.askingIfNeeded(asGiven(command), command);
    }

    Location asGiven(JobCommand command) {
        return passphrase.at(command.required(location, "--repo", "SHARDKIT_REPO"), command);
    }
}
