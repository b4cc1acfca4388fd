package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.prune.Prune;
import dev.shardkit.prune.PruneRequest;
import dev.shardkit.prune.PruneResult;
import dev.shardkit.prune.Reason;
import dev.shardkit.prune.Retention;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Recording;
import dev.shardkit.support.Words;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

@Command(
        name = "prune",
        description = {
            "Remove the backups that no rule keeps, or one backup, and what crashed jobs have left.",
            "The rules apply to each cluster and selection, and a backup stays if any of them keeps it."
        })
final class PruneCommand extends JobCommand {
    @Parameters(
            arity = "0..1",
            paramLabel = "BACKUP",
            converter = Converters.ToBackupId.class,
            description = "Remove just this one. Its id, or the start of that.")
    private @Nullable String backup;

    @Mixin
    private final RepositoryOption repository = new RepositoryOption();

    @Option(names = "--keep-last", paramLabel = "N", converter = ToKeep.class, description = "The newest N backups.")
    private @Nullable Integer last;

    @Option(
            names = "--keep-daily",
            paramLabel = "N",
            converter = ToKeep.class,
            description = "The newest of each of the last N days that have a backup.")
    private @Nullable Integer daily;

    @Option(
            names = "--keep-weekly",
            paramLabel = "N",
            converter = ToKeep.class,
            description = "The same for weeks, Monday to Sunday.")
    private @Nullable Integer weekly;

    @Option(names = "--keep-monthly", paramLabel = "N", converter = ToKeep.class, description = "The same for months.")
    private @Nullable Integer monthly;

    @Option(
            names = "--keep-window",
            paramLabel = "LENGTH",
            converter = ToWindow.class,
            description = "Every backup and recorded time this far back, such as 7d or 36h."
                    + " Without it, no recorded change is removed.")
    private @Nullable Duration window;

    @Option(
            names = "--time-zone",
            paramLabel = "ZONE",
            converter = ToZone.class,
            description = "Where days begin, such as Europe/Berlin. Default: UTC.")
    private ZoneId zone = ZoneOffset.UTC;

    @Option(names = "--dry-run", description = "Say what would go, and change nothing.")
    private boolean dryRun;

    static final class ToKeep implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            if (!text.matches("\\d{1,9}")) {
                throw new TypeConversionException("'" + text + "' is not a number of backups to keep.");
            }
            return Integer.valueOf(text);
        }
    }

    static final class ToWindow extends Converters.Parsing<Duration> {
        @Override
        Duration parse(String text) {
            return Retention.parseWindow(text);
        }
    }

    static final class ToZone implements ITypeConverter<ZoneId> {
        @Override
        public ZoneId convert(String text) {
            try {
                return ZoneId.of(text);
            } catch (DateTimeException e) {
                throw new TypeConversionException("'" + text + "' is not a time zone, such as Europe/Berlin or UTC.");
            }
        }
    }

    @Override
    void run() {
        Retention retention = retention();
        PruneRequest request = new PruneRequest(repository.location(this), retention, backup, dryRun);
        PruneResult result = await(listener -> Prune.run(request, listener));
        report(() -> json(result), () -> print(result));
    }

    private @Nullable Retention retention() {
        boolean rules = Stream.of(last, daily, weekly, monthly, window).anyMatch(Objects::nonNull);
        if (rules == (backup != null)) {
            throw usage(
                    rules
                            ? "Give either a backup to remove or --keep options, not both."
                            : "Say what to keep, with --keep-last, --keep-daily, --keep-weekly, --keep-monthly or --keep-window; or name one backup to remove.");
        }
        try {
            return rules ? new Retention(count(last), count(daily), count(weekly), count(monthly), window, zone) : null;
        } catch (IllegalArgumentException e) {
            throw usage(Words.message(e));
        }
    }

    private static int count(@Nullable Integer given) {
        return given == null ? 0 : given;
    }

    private static BsonDocument json(PruneResult result) {
        return doc(
                "dryRun", result.dryRun(),
                "kept",
                        result.backups().stream()
                                .filter(PruneResult.Verdict::kept)
                                .map(PruneCommand::json)
                                .toList(),
                "removed", result.removed().stream().map(Render::json).toList(),
                "keptRecordings", json(result.keptRecordings()),
                "removedRecordings", json(result.removedRecordings()),
                "removedUnreadable", result.removedUnreadable(),
                "swept", result.swept(),
                "freedBytes", result.freedBytes(),
                "sharedBytes", result.sharedBytes());
    }

    private static BsonDocument json(PruneResult.Verdict verdict) {
        BsonDocument backup = Render.json(verdict.backup());
        backup.putAll(doc(
                "reasons",
                verdict.reasons().stream()
                        .map(reason -> doc(
                                "rule",
                                reason.rule().name().toLowerCase(Locale.ROOT).replace('_', '-'),
                                "text",
                                reason.toString()))
                        .toList()));
        return backup;
    }

    private static List<BsonDocument> json(List<Recording> recordings) {
        return recordings.stream()
                .map(recording -> doc(
                        "id", recording.id(),
                        "from", TimeOption.json(recording.from()),
                        "until", TimeOption.json(recording.until()),
                        "storedBytes", recording.storedBytes()))
                .toList();
    }

    private void print(PruneResult result) {
        if (backup == null && !result.backups().isEmpty()) {
            Table table = new Table("BACKUP", "AS OF", "KIND", "SOURCE", "SELECTION", "ACTION", "KEPT FOR");
            result.backups()
                    .forEach(verdict -> table.add(
                            verdict.backup().id(),
                            DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(
                                    verdict.backup().time().atZone(zone)),
                            Render.kind(verdict.backup()),
                            verdict.backup().origin().hosts(),
                            verdict.backup().selection(),
                            verdict.kept() ? "keep" : "remove",
                            verdict.reasons().stream().map(Reason::toString).collect(Collectors.joining(", "))));
            table.print(console());
            console().result("");
        }
        if (!result.swept().isEmpty()) {
            console()
                    .result((dryRun ? "Would clean" : "Cleaned") + " up after "
                            + Words.count(result.swept().size(), "interrupted job") + ": " + Words.some(result.swept())
                            + ".");
        }
        console()
                .result((dryRun ? "Would remove " : "Removed ") + removed(result)
                        + (dryRun ? " and free " : " and freed ")
                        + Words.size(result.freedBytes()) + "."
                        + (result.sharedBytes() == 0
                                ? ""
                                : " Later backups still need " + Words.size(result.sharedBytes())
                                        + " of removed ones."));
    }

    private String removed(PruneResult result) {
        if (backup != null) {
            return Words.some(
                    Stream.concat(result.removed().stream().map(Manifest::id), result.removedUnreadable().stream())
                            .toList());
        }
        int recordings =
                result.keptRecordings().size() + result.removedRecordings().size();
        return result.removed().size() + " of " + Words.count(result.backups().size(), "backup")
                + (recordings == 0
                        ? ""
                        : ", " + result.removedRecordings().size() + " of " + Words.count(recordings, "recording")
                                + ",");
    }
}
