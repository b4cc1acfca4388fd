package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Connection;
import dev.shardkit.restore.Mapping;
import dev.shardkit.verify.Verify;
import dev.shardkit.verify.VerifyRequest;
import dev.shardkit.verify.VerifyResult;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "verify", description = "Check every byte of a backup, and optionally prove a deployment equal to it.")
final class VerifyCommand extends JobCommand {
    @Mixin
    private final BackupParameter backup = new BackupParameter();

    @Mixin
    private final RepositoryOption repository = new RepositoryOption();

    @Mixin
    private final TimeOption at = new TimeOption();

    /** Stands for an option given with no value, which an empty value must not pass for. */
    private static final String FROM_ENVIRONMENT = "SHARDKIT_URI";

    @Option(
            names = "--against",
            paramLabel = "URI",
            arity = "0..1",
            fallbackValue = FROM_ENVIRONMENT,
            description = "The deployment to compare. With no value: SHARDKIT_URI.")
    private @Nullable String against;

    @Option(names = "--changes", description = "Also check every byte of the changes that follow recorded.")
    private boolean changes;

    @Mixin
    private final MappingOptions mapping = new MappingOptions();

    @Mixin
    private final ReadingOptions reading = new ReadingOptions();

    @Mixin
    private final ConnectionOptions connection = new ConnectionOptions();

    @Override
    void run() {
        if (against == null && !mapping.mapping().withSelection(Selection.ALL).equals(Mapping.AS_IS)) {
            throw usage(
                    "--rename, --shard-key, --skip-zones and --users describe a restored copy, so they need --against.");
        }
        if (against != null && against.matches("\\d{8}T.*|latest")) {
            throw usage("--against takes a URI. Put the backup's id before it.");
        }
        Connection target = against == null
                ? null
                : connection.to(
                        required(against.equals(FROM_ENVIRONMENT) ? null : against, "--against", "SHARDKIT_URI"), this);
        VerifyRequest request = new VerifyRequest(
                repository.location(this),
                backup.id(),
                target,
                mapping.mapping(),
                reading.options(),
                at.moment(),
                changes);
        VerifyResult result = await(listener -> Verify.run(request, listener));
        report(
                () -> json(result),
                () -> console()
                        .result("Backup " + result.backup().id() + TimeOption.withChanges(result.time()) + " is whole"
                                + (result.compared() ? ", and the deployment equals it: " : ": ")
                                + Render.amount(result.collections(), result.tally()) + "."
                                + (changes ? " The recorded changes are whole too." : "")));
    }

    @Override
    BsonDocument failure(Throwable error) {
        return error instanceof Verify.Failed failed ? json(failed.result()) : doc();
    }

    private static BsonDocument json(VerifyResult result) {
        return doc(
                "backup",
                Render.json(result.backup()),
                "at",
                TimeOption.jsonOrNull(result.time()),
                "compared",
                result.compared(),
                "collections",
                result.collections(),
                "documents",
                result.tally().documents(),
                "bytes",
                result.tally().bytes(),
                "problems",
                result.problems());
    }
}
