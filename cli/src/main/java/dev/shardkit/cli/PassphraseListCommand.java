package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.repository.Passphrases;
import dev.shardkit.support.ShardkitException;
import org.bson.BsonDocument;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "list", description = "List the passphrases by their ids, oldest first.")
final class PassphraseListCommand extends JobCommand {
    @Mixin
    private final RepositoryOption repository = new RepositoryOption();

    private BsonDocument listed = doc();

    @Override
    void run() {
        Passphrases.Found found =
                requireNonNull(Passphrases.list(repository.location(this)).block());
        listed = doc(
                "passphrases",
                found.entries().stream().map(PassphraseListCommand::json).toList());
        if (found.damaged().isEmpty()) {
            report(() -> listed, () -> print(found));
            return;
        }
        if (!json()) {
            print(found);
        }
        throw new ShardkitException(String.join(" ", found.damaged().values())
                + " Put it back from a copy, or remove it and add its passphrase again.");
    }

    @Override
    BsonDocument failure(Throwable error) {
        return listed;
    }

    static BsonDocument json(Passphrases.Entry entry) {
        return doc(
                "id", entry.id(),
                "added", entry.added().toString(),
                "kdfMemoryMiB", entry.cost().memoryMib(),
                "kdfPasses", entry.cost().passes(),
                "given", entry.given());
    }

    private void print(Passphrases.Found found) {
        Table table = new Table("ID", "ADDED (UTC)", "COST OF A GUESS", "");
        found.entries()
                .forEach(entry ->
                        table.add(entry.id(), entry.added(), entry.cost(), entry.given() ? "the one you gave" : ""));
        table.print(console());
    }
}
