package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.repository.KeyCost;
import dev.shardkit.repository.Location;
import dev.shardkit.repository.Repository;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "init", description = "Make an empty, encrypted repository. A first backup also makes one.")
final class InitCommand extends JobCommand {
    @Mixin
    private final RepositoryOption repository = new RepositoryOption();

    @Mixin
    private final KeyCostOptions kdf = new KeyCostOptions();

    @Option(names = "--no-encryption", description = "Make one that has no passphrase.")
    private boolean plain;

    @Override
    void run() {
        KeyCost cost = kdf.cost(this);
        Location given = repository.asGiven(this);
        if (plain && given.passphrase() != null) {
            throw usage("--no-encryption was given, and so was a passphrase. Leave one of them out.");
        }
        Location location = plain || given.passphrase() != null ? given : asking(given);
        boolean made = Boolean.TRUE.equals(Repository.init(location, cost).block());
        String kind = plain ? "a repository without encryption" : "an encrypted repository";
        report(
                () -> doc("repository", Console.redact(location.text()), "encrypted", !plain, "changed", made),
                () -> console()
                        .result(Console.redact(location.text()) + " is " + (made ? "now " : "already ") + kind + "."));
        if (made && !plain) {
            console().note("Keep the passphrase somewhere else too. Without it, nothing can be restored.");
        }
    }

    private Location asking(Location location) {
        Prompt prompt = Prompt.on(console())
                .orElseThrow(() -> usage(
                        "Give --passphrase-file, set " + PassphraseOption.VARIABLE + ", or choose --no-encryption."));
        return location.withPassphrase(
                PassphraseOption.isEncrypted(location) ? prompt.ask("Passphrase") : prompt.askForNew());
    }
}
