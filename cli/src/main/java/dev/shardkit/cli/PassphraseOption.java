package dev.shardkit.cli;

import dev.shardkit.repository.Location;
import dev.shardkit.repository.Passphrase;
import dev.shardkit.repository.Repository;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What opens an encrypted repository. It comes from a file, the environment or the terminal, never from an option. */
final class PassphraseOption {
    static final String VARIABLE = "SHARDKIT_PASSPHRASE";

    @Option(
            names = "--passphrase-file",
            paramLabel = "FILE",
            description =
                    "Holds the repository's passphrase. A repository that is made with one is encrypted. Default: "
                            + VARIABLE + ".")
    private @Nullable Path file;

    Location at(String repository, JobCommand command) {
        return Location.of(repository)
                .withPassphrase(from(file, VARIABLE, command.console()).orElse(null));
    }

    /** An empty variable is refused: it is a secret that did not arrive, and must not lead to a plain backup. */
    static Optional<Passphrase> from(@Nullable Path file, String variable, Console console) {
        return Optional.ofNullable(file)
                .map(Passphrase::read)
                .or(() -> console.variableEvenIfEmpty(variable)
                        .map(text -> Passphrase.of(text, "The passphrase in " + variable)));
    }

    static Location askingIfNeeded(Location location, JobCommand command) {
        if (location.passphrase() != null) {
            return location;
        }
        return location.withPassphrase(Prompt.on(command.console())
                .filter(prompt -> isEncrypted(location))
                .map(prompt -> prompt.ask("Passphrase"))
                .orElse(null));
    }

    /** What goes wrong here goes wrong again in the job, which says it better. */
    static boolean isEncrypted(Location location) {
        return Boolean.TRUE.equals(
                Repository.isEncrypted(location).onErrorReturn(false).block());
    }
}
