package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Origin;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.Segment;
import dev.shardkit.repository.StoredBackup;
import dev.shardkit.repository.StoredCollection;
import dev.shardkit.support.Words;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonTimestamp;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "show", description = "Show what a backup holds.")
final class ShowCommand extends JobCommand {
    @Mixin
    private final BackupParameter backup = new BackupParameter();

    @Mixin
    private final RepositoryOption repository = new RepositoryOption();

    @Override
    void run() {
        StoredBackup stored = requireNonNull(Repository.using(repository.location(this), open -> open.open(backup.id()))
                .block());
        report(() -> json(stored), () -> print(stored));
    }

    private static BsonDocument json(StoredBackup stored) {
        return doc(
                "backup", Render.json(stored.manifest()),
                "collections",
                        stored.collections().stream()
                                .map(each -> {
                                    BsonDocument json = Render.json(each.definition(), each.tally());
                                    if (each.layered()) {
                                        json.append("digest", BsonNull.VALUE);
                                    }
                                    json.putAll(doc(
                                            "layers",
                                            each.layers().size(),
                                            "storedBytes",
                                            each.storedBytes(),
                                            "segments",
                                            each.segments().stream()
                                                    .map(Segment::name)
                                                    .toList()));
                                    return json;
                                })
                                .toList(),
                "users", stored.accounts(Namespace.USERS).tally().documents(),
                "roles", stored.accounts(Namespace.ROLES).tally().documents());
    }

    private void print(StoredBackup stored) {
        Manifest manifest = stored.manifest();
        Origin origin = manifest.origin();
        BsonTimestamp time = manifest.clusterTime();
        Console console = console();
        console.result("Backup     " + manifest.id());
        console.result("As of      " + manifest.time()
                + (time == null ? " (no snapshot)" : " (cluster time " + Render.clusterTime(time) + ")"));
        console.result("Source     " + origin.hosts() + ", a "
                + origin.topology().label() + " on MongoDB " + origin.version());
        console.result("Selection  " + manifest.selection());
        console.result("Holds      " + Render.summary(manifest));
        if (!manifest.chain().uses().isEmpty()) {
            console.result("Needs      " + Words.some(manifest.chain().uses()));
        }
        console.result("Accounts   "
                + Words.count(stored.accounts(Namespace.USERS).tally().documents(), "user") + ", "
                + Words.count(stored.accounts(Namespace.ROLES).tally().documents(), "role"));
        manifest.notices().forEach(notice -> console.result("Note       " + notice));
        console.result("");
        Table table = new Table("COLLECTION", "KIND", ">DOCUMENTS", ">SIZE", ">STORED", ">INDEXES", "SHARD KEY");
        for (StoredCollection each : stored.collections()) {
            Definition definition = each.definition();
            table.add(
                    each.name(),
                    definition.capped() ? "capped" : definition.kind().label(),
                    Render.roughly(each.layered(), each.tally().documents()),
                    Render.roughly(each.layered(), Words.size(each.tally().bytes())),
                    Words.size(each.storedBytes()),
                    definition.indexes().size(),
                    Render.shardKey(definition));
        }
        table.print(console);
    }
}
