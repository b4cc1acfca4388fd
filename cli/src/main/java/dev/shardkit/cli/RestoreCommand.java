package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.cluster.Route;
import dev.shardkit.restore.Restore;
import dev.shardkit.restore.RestoreRequest;
import dev.shardkit.restore.RestoreResult;
import dev.shardkit.restore.RestoreWorker;
import dev.shardkit.support.Words;
import java.time.Duration;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "restore", description = "Restore a backup onto a deployment of any topology.")
final class RestoreCommand extends JobCommand {
    @Mixin
    private final BackupParameter backup = new BackupParameter();

    @Option(names = "--uri", paramLabel = "URI", description = "The deployment to restore onto. Default: SHARDKIT_URI.")
    private @Nullable String uri;

    @Mixin
    private final RepositoryOption repository = new RepositoryOption();

    @Mixin
    private final TimeOption at = new TimeOption();

    @Mixin
    private final MappingOptions mapping = new MappingOptions();

    @Option(
            names = "--drop",
            description = "Replace what the target already has, once everything is loaded and checked.")
    private boolean drop;

    @Option(names = "--dry-run", description = "Say what would be done, and change nothing.")
    private boolean dryRun;

    @Option(
            names = "--route",
            paramLabel = "auto|direct|mongos",
            completionCandidates = Converters.Routes.class,
            description = "direct writes to the shards themselves. Default: through mongos.")
    private Route route = Route.AUTO;

    @Mixin
    private final TeamOptions team = new TeamOptions();

    @Mixin
    private final ConnectionOptions connection = new ConnectionOptions();

    @Override
    void run() {
        RestoreRequest request = new RestoreRequest(
                repository.location(this),
                backup.id(),
                connection.to(required(uri, "--uri", "SHARDKIT_URI"), this),
                mapping.mapping(),
                drop,
                dryRun,
                route,
                at.moment());
        long started = System.nanoTime();
        if (dryRun && team.given()) {
            throw usage("--dry-run needs no team. Leave --team out.");
        }
        team.run(
                        this,
                        listener -> Restore.run(request, listener),
                        (all, listener) -> Restore.lead(request, all, listener),
                        (all, part, listener) -> RestoreWorker.run(request, all, part, listener))
                .ifPresent(result ->
                        report(() -> json(result), () -> print(result, Duration.ofNanos(System.nanoTime() - started))));
    }

    private static BsonDocument json(RestoreResult result) {
        return doc(
                "backup",
                Render.json(result.backup()),
                "at",
                TimeOption.jsonOrNull(result.time()),
                "dryRun",
                result.dryRun(),
                "collections",
                result.collections().stream()
                        .map(each -> Render.json(each.target(), each.tally())
                                .append("from", new BsonString(each.source().toString()))
                                .append("replaced", BsonBoolean.valueOf(each.replaced())))
                        .toList(),
                "usersAndRoles",
                result.accounts(),
                "notices",
                result.notices());
    }

    private void print(RestoreResult result, Duration took) {
        Table table = new Table("COLLECTION", "ACTION", ">DOCUMENTS", ">SIZE", "SHARD KEY");
        for (RestoreResult.Restored each : result.collections()) {
            String from = each.source().equals(each.target().name()) ? "" : " from " + each.source();
            table.add(
                    each.target().name(),
                    (each.replaced() ? "replace" : "create") + from,
                    each.tally().documents(),
                    Words.size(each.tally().bytes()),
                    Render.shardKey(each.target()));
        }
        table.print(console());
        String what = "backup " + result.backup().id() + TimeOption.withChanges(result.time()) + ": "
                + Render.amount(result.collections().size(), result.tally())
                + (mapping.mapping().accounts() ? ", " + result.accounts() + " users and roles" : "");
        console()
                .result(
                        result.dryRun()
                                ? "Would restore " + what + ". Nothing was changed."
                                : "Restored " + what + " in " + Render.seconds(took) + ".");
    }
}
