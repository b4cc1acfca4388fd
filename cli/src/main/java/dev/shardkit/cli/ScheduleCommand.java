package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.schedule.Schedule;
import dev.shardkit.schedule.ScheduleFile;
import dev.shardkit.schedule.ScheduleRequest;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "schedule", description = "Run backups, follow and prune as a file says, until stopped.")
final class ScheduleCommand extends ServiceCommand {
    @Option(names = "--config", paramLabel = "FILE", description = "The schedule. Default: shardkit.yaml.")
    private Path config = Path.of("shardkit.yaml");

    @Option(
            names = "--check",
            description = "Only check the file and its secrets, and print the next runs. Connects to nothing.")
    private boolean check;

    @Option(names = "--test-alerts", description = "Only send a test message to each webhook.")
    private boolean testAlerts;

    @Override
    void run() {
        if (check && testAlerts) {
            throw usage("Give --check or --test-alerts, not both.");
        }
        ScheduleRequest request = ScheduleFile.read(config, console().environment());
        if (check) {
            SchedulePreview preview = new SchedulePreview(request, Instant.now());
            report(preview::json, () -> preview.print(config, console()));
        } else if (testAlerts) {
            testAlerts(request);
        } else {
            untilSignal(stop -> Schedule.run(request, new Log(), stop));
            report(() -> doc(), () -> console().result("Stopped."));
        }
    }

    private void testAlerts(ScheduleRequest request) {
        int count = request.alerting().notifiers().size();
        if (count == 0) {
            throw new ShardkitException(config + " names no webhook. See docs/alerts.md.");
        }
        Schedule.testAlerts(request.alerting()).block();
        report(() -> doc("sent", count), () -> console().result("Sent " + Words.count(count, "test message") + "."));
    }

    private final class Log implements JobListener {
        @Override
        public synchronized void notice(String message) {
            console().note(Instant.now().truncatedTo(ChronoUnit.SECONDS) + " " + message.replace("\n", "\n  "));
        }
    }
}
