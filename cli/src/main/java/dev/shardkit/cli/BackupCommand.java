package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.backup.Backup;
import dev.shardkit.backup.BackupRequest;
import dev.shardkit.backup.BackupWorker;
import dev.shardkit.repository.Manifest;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "backup", description = "Back up a deployment as it is at one moment.")
final class BackupCommand extends JobCommand {
    @Option(names = "--uri", paramLabel = "URI", description = "The deployment to back up. Default: SHARDKIT_URI.")
    private @Nullable String uri;

    @Mixin
    private final RepositoryOption repository = new RepositoryOption();

    @Mixin
    private final SelectionOptions selection = new SelectionOptions();

    @Mixin
    private final ReadingOptions reading = new ReadingOptions();

    @Option(
            names = "--incremental",
            description =
                    "Store only what has changed since the latest backup of this deployment and selection. Takes a full backup, and says why, when it cannot.")
    private boolean incremental;

    @Option(
            names = "--max-chain",
            paramLabel = "N",
            description = "With --incremental: take a full backup after this many incremental ones. Default: "
                    + BackupRequest.DEFAULT_MAX_CHAIN + ".")
    private int maxChain = BackupRequest.DEFAULT_MAX_CHAIN;

    @Option(
            names = "--skip-search-indexes",
            description = "Go on although collections have search indexes, which a backup cannot hold.")
    private boolean skipSearchIndexes;

    @Mixin
    private final TeamOptions team = new TeamOptions();

    @Mixin
    private final ConnectionOptions connection = new ConnectionOptions();

    @Override
    void run() {
        if (maxChain < 1 || maxChain > BackupRequest.LONGEST_CHAIN) {
            throw usage("--max-chain takes a number from 1 to " + BackupRequest.LONGEST_CHAIN + ".");
        }
        BackupRequest request = new BackupRequest(
                connection.to(required(uri, "--uri", "SHARDKIT_URI"), this),
                repository.location(this),
                selection.selection(),
                reading.options(),
                skipSearchIndexes,
                incremental,
                maxChain);
        Optional<Manifest> taken = team.run(
                this,
                listener -> Backup.run(request, listener),
                (all, listener) -> Backup.lead(request, all, listener),
                (all, part, listener) -> BackupWorker.run(request, all, part, listener));
        taken.ifPresent(this::report);
    }

    private void report(Manifest backup) {
        report(
                () -> doc("backup", Render.json(backup)),
                () -> console().result("Backup " + backup.id() + ": " + Render.summary(backup) + "."));
    }
}
