package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.backup.BackupRequest;
import dev.shardkit.prune.Retention;
import dev.shardkit.schedule.Cron;
import dev.shardkit.schedule.ScheduleRequest;
import dev.shardkit.schedule.Task;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** What {@code schedule --check} shows: how the file was understood, and the next runs. */
record SchedulePreview(ScheduleRequest request, Instant now) {
    private static final int RUNS = 3;
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("EEE uuuu-MM-dd HH:mm xxx", Locale.ROOT);

    BsonDocument json() {
        BackupRequest backup = request.backup();
        BsonDocument tasks = doc();
        request.times()
                .forEach((task, cron) -> tasks.put(
                        task.key(),
                        doc(
                                "cron", cron.toString(),
                                "timeZone", cron.zone().getId(),
                                "next",
                                        runs(task, cron)
                                                .map(DateTimeFormatter.ISO_OFFSET_DATE_TIME::format)
                                                .toList())));
        return doc(
                "name", Console.redact(request.alerting().name()),
                "source", request.hosts(),
                "repo", Console.redact(backup.repository().toString()),
                "encrypted", backup.repository().passphrase() != null,
                "include",
                        backup.selection().includes().stream()
                                .map(Object::toString)
                                .toList(),
                "exclude",
                        backup.selection().excludes().stream()
                                .map(Object::toString)
                                .toList(),
                "tasks", tasks,
                "follow", request.follow(),
                "keep", keep(request.retention()),
                "alerts", alerts(),
                "notes", notes());
    }

    void print(Path file, Console console) {
        BackupRequest backup = request.backup();
        console.result(file + " is valid.");
        console.result("Source:     " + backup.selection() + " on " + request.hosts());
        console.result("Repository: " + Console.redact(backup.repository().toString())
                + (backup.repository().passphrase() == null ? ", not encrypted" : ", encrypted"));
        console.result("Alerts:     " + (alerts().isEmpty() ? "none" : String.join("; ", alerts())));
        console.result("");
        Table table = new Table("TASK", "CRON", "TIME ZONE", "NEXT RUNS");
        request.times().forEach((task, cron) -> {
            List<String> runs = runs(task, cron).map(TIME::format).toList();
            table.add(
                    task.key(),
                    cron,
                    cron.zone(),
                    runs.isEmpty() ? "none: the full backup takes its place" : runs.get(0));
            runs.stream().skip(1).forEach(run -> table.add("", "", "", run));
        });
        if (request.follow()) {
            table.add(Task.FOLLOW.key(), "", "", "all the time");
        }
        table.print(console);
        notes().forEach(note -> console.note("Note: " + note));
    }

    private List<String> alerts() {
        return Stream.concat(request.alerting().notifiers().stream(), request.alerting().metrics().stream())
                .map(plugin -> request.alerting().secrets().redact(plugin.toString()))
                .toList();
    }

    private static @Nullable BsonDocument keep(@Nullable Retention rules) {
        return rules == null
                ? null
                : doc(
                        "last", rules.last(),
                        "daily", rules.daily(),
                        "weekly", rules.weekly(),
                        "monthly", rules.monthly(),
                        "windowSeconds",
                                rules.window() == null ? null : rules.window().toSeconds());
    }

    /** Without the incremental runs that fall on a full one. */
    private Stream<ZonedDateTime> runs(Task task, Cron cron) {
        Cron full = task == Task.INCREMENTAL ? request.times().get(Task.FULL) : null;
        return after(cron, now)
                .limit(BackupRequest.LONGEST_CHAIN)
                .filter(time -> full == null || !full.next(time.minusSeconds(1)).equals(time))
                .limit(RUNS)
                .map(time -> time.atZone(cron.zone()));
    }

    private List<String> notes() {
        List<String> notes = new ArrayList<>();
        Cron full = request.times().get(Task.FULL);
        Cron incremental = request.times().get(Task.INCREMENTAL);
        int chain = request.backup().maxChain();
        if (full != null && incremental != null) {
            Instant first = full.next(now);
            if (after(incremental, first).skip(chain).findFirst().orElseThrow().isBefore(full.next(first))) {
                notes.add(
                        "More than " + chain
                                + " incremental backups lie between two full ones, so some will be full. For fewer of those, raise max-chain.");
            }
        }
        Retention retention = request.retention();
        if (request.follow() && retention != null && retention.window() == null) {
            notes.add("Without keep-window, prune removes no recorded changes, nor the backups that they start from.");
        }
        return notes;
    }

    private static Stream<Instant> after(Cron cron, Instant time) {
        return Stream.iterate(cron.next(time), cron::next);
    }
}
