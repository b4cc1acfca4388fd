package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.repository.Listing;
import dev.shardkit.repository.Repository;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import org.bson.BsonDocument;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "list", description = "List the backups in a repository, oldest first.")
final class ListCommand extends JobCommand {
    @Mixin
    private final RepositoryOption repository = new RepositoryOption();

    private BsonDocument found = doc();

    @Override
    void run() {
        Listing listing = requireNonNull(
                Repository.using(repository.location(this), Repository::list).block());
        found = doc("backups", listing.backups().stream().map(Render::json).toList());
        if (listing.unreadable().isEmpty()) {
            report(() -> found, () -> print(listing));
            return;
        }
        if (!json()) {
            print(listing);
        }
        throw new ShardkitException(Words.count(listing.unreadable().size(), "backup") + " cannot be read:\n  "
                + String.join("\n  ", listing.unreadable().values()));
    }

    @Override
    BsonDocument failure(Throwable error) {
        return found;
    }

    private void print(Listing listing) {
        Table table = new Table("BACKUP", "AS OF (UTC)", "SOURCE", "SELECTION", ">DOCUMENTS", ">SIZE", ">STORED");
        listing.backups()
                .forEach(backup -> table.add(
                        backup.id(),
                        backup.time(),
                        backup.origin().hosts(),
                        backup.selection(),
                        backup.tally().documents(),
                        Words.size(backup.tally().bytes()),
                        Words.size(backup.storedBytes())));
        table.print(console());
    }
}
