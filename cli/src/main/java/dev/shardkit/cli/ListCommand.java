package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.changes.Times;
import dev.shardkit.history.History;
import dev.shardkit.history.Period;
import dev.shardkit.repository.Listing;
import dev.shardkit.repository.Recording;
import dev.shardkit.repository.Repository;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import reactor.core.publisher.Mono;

@Command(
        name = "list",
        description = "List the backups in a repository, oldest first, and the times that can be restored.")
final class ListCommand extends JobCommand {
    @Mixin
    private final RepositoryOption repository = new RepositoryOption();

    private BsonDocument found = doc();

    /** @param problem why the periods are not known */
    private record Inventory(
            History history, List<Period> periods, @Nullable String problem) {}

    @Override
    void run() {
        Inventory inventory = requireNonNull(Repository.using(
                        repository.location(this),
                        opened -> History.read(opened)
                                .flatMap(history -> history.periods()
                                        .map(periods -> new Inventory(history, periods, null))
                                        .onErrorResume(
                                                ShardkitException.class,
                                                e -> Mono.just(new Inventory(history, List.of(), Words.message(e))))))
                .block());
        Listing listing = inventory.history().listing();
        found = doc(
                "backups", listing.backups().stream().map(Render::json).toList(),
                "ranges",
                        inventory.periods().stream()
                                .filter(Period::restorable)
                                .map(ListCommand::json)
                                .toList(),
                "gaps",
                        inventory.periods().stream()
                                .filter(period -> !period.restorable())
                                .map(ListCommand::json)
                                .toList());
        List<String> problems = new ArrayList<>();
        unreadable("backup", listing.unreadable(), problems);
        unreadable("recording", inventory.history().recordings().unreadable(), problems);
        if (inventory.problem() != null) {
            problems.add("The times that can be restored are not known: " + inventory.problem());
        }
        if (problems.isEmpty()) {
            report(() -> found, () -> print(inventory));
            return;
        }
        if (!json()) {
            print(inventory);
        }
        throw new ShardkitException(String.join("\n", problems));
    }

    @Override
    BsonDocument failure(Throwable error) {
        return found;
    }

    private static void unreadable(String noun, Map<String, String> reasons, List<String> problems) {
        if (!reasons.isEmpty()) {
            problems.add(
                    Words.count(reasons.size(), noun) + " cannot be read:\n  " + String.join("\n  ", reasons.values()));
        }
    }

    private static BsonDocument json(Period period) {
        BsonDocument backup = Render.json(period.backup());
        return doc(
                "from", TimeOption.json(period.from()),
                "to", TimeOption.json(period.to()),
                "reason", period.gap(),
                "source", backup.get("source"),
                "include", backup.get("include"),
                "exclude", backup.get("exclude"));
    }

    private void print(Inventory inventory) {
        Table table =
                new Table("BACKUP", "AS OF (UTC)", "KIND", "SOURCE", "SELECTION", ">DOCUMENTS", ">SIZE", ">STORED");
        inventory
                .history()
                .listing()
                .backups()
                .forEach(backup -> table.add(
                        backup.id(),
                        backup.time(),
                        Render.kind(backup),
                        backup.origin().hosts(),
                        backup.selection(),
                        Render.roughly(backup.layered(), backup.tally().documents()),
                        Render.roughly(
                                backup.layered(), Words.size(backup.tally().bytes())),
                        Words.size(backup.storedBytes())));
        table.print(console());
        List<Recording> recordings = inventory.history().recordings().all();
        if (recordings.isEmpty()) {
            return;
        }
        console().result("");
        if (!inventory.periods().isEmpty()) {
            print(inventory.periods());
        }
        console()
                .result(Words.count(
                                recordings.stream().mapToLong(Recording::events).sum(), "recorded change") + " in "
                        + Words.size(recordings.stream()
                                .mapToLong(Recording::storedBytes)
                                .sum()) + "."
                        + (inventory.periods().isEmpty() && inventory.problem() == null
                                ? " No backup leads into them yet."
                                : ""));
    }

    /** A range is shown by whole seconds that lie within it, if it has any, so that --at takes both ends as they stand. */
    private void print(List<Period> periods) {
        Table table = new Table("FROM (UTC)", "TO (UTC)", "SOURCE", "SELECTION", "RESTORE --AT");
        for (Period period : periods) {
            Instant from = Times.instant(period.from())
                    .plusSeconds(period.restorable() && period.from().getInc() != 0 ? 1 : 0);
            Instant to = Times.instant(period.to());
            table.add(
                    from.isAfter(to) ? Times.exact(period.from()) : from,
                    from.isAfter(to) ? Times.exact(period.to()) : to,
                    period.backup().origin().hosts(),
                    period.backup().selection(),
                    period.restorable() ? "any time" : "GAP: " + period.gap());
        }
        table.print(console());
    }
}
