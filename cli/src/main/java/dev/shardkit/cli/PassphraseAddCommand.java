package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.repository.KeyCost;
import dev.shardkit.repository.Location;
import dev.shardkit.repository.Passphrase;
import dev.shardkit.repository.Passphrases;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "add", description = "Let another passphrase open the repository too.")
final class PassphraseAddCommand extends JobCommand {
    private static final String VARIABLE = "SHARDKIT_NEW_PASSPHRASE";

    @Mixin
    private final RepositoryOption repository = new RepositoryOption();

    @Option(
            names = "--new-passphrase-file",
            paramLabel = "FILE",
            description = "Holds the passphrase to add. Default: " + VARIABLE + ".")
    private @Nullable Path file;

    @Mixin
    private final KeyCostOptions kdf = new KeyCostOptions();

    @Override
    void run() {
        KeyCost cost = kdf.cost(this);
        Location location = repository.location(this);
        Passphrase another = PassphraseOption.from(file, VARIABLE, console()).orElseGet(() -> ask(location));
        Passphrases.Added added =
                requireNonNull(Passphrases.add(location, another, cost).block());
        report(
                () -> doc("passphrase", PassphraseListCommand.json(added.entry()), "changed", added.changed()),
                () -> console()
                        .result((added.changed() ? "Added passphrase " : "That is already passphrase ")
                                + added.entry().id() + "."));
    }

    private Passphrase ask(Location location) {
        Prompt prompt =
                Prompt.on(console()).orElseThrow(() -> usage("Give --new-passphrase-file, or set " + VARIABLE + "."));
        // Nobody should type a new one twice, only to hear that the old one was wrong.
        Passphrases.list(location).block();
        return prompt.askForNew();
    }
}
