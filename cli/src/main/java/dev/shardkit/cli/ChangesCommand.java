package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.changes.Times;
import dev.shardkit.history.Changes;
import dev.shardkit.history.ChangesRequest;
import dev.shardkit.history.Incident;
import dev.shardkit.history.Moment;
import dev.shardkit.support.Words;
import java.util.List;
import java.util.Locale;
import org.bson.BsonDocument;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "changes",
        description = "List recorded drops, renames and bursts of deletes, with the time just before each.")
final class ChangesCommand extends JobCommand {
    @Mixin
    private final RepositoryOption repository = new RepositoryOption();

    @Mixin
    private final SelectionOptions selection = new SelectionOptions();

    @Option(
            names = "--since",
            paramLabel = "TIME",
            converter = Converters.ToMoment.class,
            description = "Nothing earlier than this.")
    private Moment since = new Moment(Times.EARLIEST);

    @Option(
            names = "--until",
            paramLabel = "TIME",
            converter = Converters.ToMoment.class,
            description = "Nothing later than this.")
    private Moment until = Moment.LATEST;

    @Option(
            names = "--min-deletes",
            paramLabel = "N",
            converter = Converters.ToCount.class,
            description =
                    "How many deletes from a collection within two seconds make a burst. Default: ${DEFAULT-VALUE}.")
    private int minDeletes = ChangesRequest.DEFAULT_MIN_DELETES;

    @Override
    void run() {
        if (!Times.before(since.time(), until.time())) {
            throw usage("--since must be earlier than --until.");
        }
        ChangesRequest request =
                new ChangesRequest(repository.location(this), selection.selection(), since, until, minDeletes);
        List<Incident> found = await(listener -> Changes.run(request, listener));
        report(() -> doc("changes", found.stream().map(ChangesCommand::json).toList()), () -> print(found));
    }

    private static BsonDocument json(Incident incident) {
        return doc(
                "type",
                        incident.type() == Incident.Type.DROP_DATABASE
                                ? "dropDatabase"
                                : incident.type().name().toLowerCase(Locale.ROOT),
                "source", incident.source(),
                "name", incident.name(),
                "to", incident.to(),
                "deletes", incident.type() == Incident.Type.DELETES ? incident.deletes() : null,
                "start", TimeOption.json(incident.time()),
                "end", TimeOption.json(incident.end()),
                "before", Times.exact(incident.before()));
    }

    private void print(List<Incident> found) {
        if (found.isEmpty()) {
            console()
                    .result("No drop, rename or burst of " + Words.count(minDeletes, "delete") + " was found in "
                            + selection.selection() + ".");
            return;
        }
        boolean several = found.stream().map(Incident::source).distinct().count() > 1;
        Table table = new Table("TIME (UTC)", "NAME", "WHAT", "JUST BEFORE", several ? "SOURCE" : "");
        found.forEach(incident -> table.add(
                Times.instant(incident.time()),
                incident.name(),
                what(incident),
                "--at " + Times.exact(incident.before()),
                several ? incident.source() : ""));
        table.print(console());
    }

    private static String what(Incident incident) {
        long seconds = Times.seconds(incident.end()) - Times.seconds(incident.time());
        return switch (incident.type()) {
            case DROP -> "dropped";
            case DROP_DATABASE -> "database dropped";
            case RENAME -> "renamed to " + incident.to();
            case REPLACE -> "renamed over " + incident.to();
            case DELETES ->
                Words.count(incident.deletes(), "document") + " deleted"
                        + (seconds > 1 ? " in " + Progress.clock(seconds) : "");
        };
    }
}
