package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.repository.Passphrases;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "remove", description = "Remove a passphrase. The repository must be opened with one that is to stay.")
final class PassphraseRemoveCommand extends JobCommand {
    @Parameters(paramLabel = "ID", description = "As 'passphrase list' shows it.")
    private String id = "";

    @Mixin
    private final RepositoryOption repository = new RepositoryOption();

    @Override
    void run() {
        Passphrases.remove(repository.location(this), id).block();
        report(() -> doc("removed", id), () -> console().result("Removed passphrase " + id + "."));
    }
}
