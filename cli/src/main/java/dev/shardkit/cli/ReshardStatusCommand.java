package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Connection;
import dev.shardkit.reshard.Phase;
import dev.shardkit.reshard.Reshard;
import dev.shardkit.reshard.ReshardStatus;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.Words;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import reactor.core.publisher.Mono;

@Command(
        name = "status",
        description = "Show how far a job is. If its process has died with the fence up, let writes through again.")
class ReshardStatusCommand extends JobCommand {
    @Mixin
    private final ReshardTarget target = new ReshardTarget();

    @Command(name = "pause", description = "Hold back copying, comparing and the cut-over. Double-writing goes on.")
    static final class Pause extends ReshardStatusCommand {
        @Override
        Mono<ReshardStatus> ask(Connection connection, Namespace name, JobListener listener) {
            return Reshard.pause(connection, name, listener);
        }
    }

    @Command(name = "resume", description = "Let a paused job go on.")
    static final class Resume extends ReshardStatusCommand {
        @Override
        Mono<ReshardStatus> ask(Connection connection, Namespace name, JobListener listener) {
            return Reshard.resume(connection, name, listener);
        }
    }

    Mono<ReshardStatus> ask(Connection connection, Namespace name, JobListener listener) {
        return Reshard.status(connection, name, listener);
    }

    @Override
    final void run() {
        Connection connection = target.connection(this);
        ReshardStatus status = await(listener -> ask(connection, target.name(), listener));
        report(() -> json(status), () -> lines(status).forEach(console()::result));
    }

    private static BsonDocument json(ReshardStatus status) {
        ShardKey key = status.key();
        BsonDocument fields = doc(
                "ns",
                status.name().toString(),
                "key",
                key == null ? null : key.pattern(),
                "running",
                status.running(),
                "paused",
                status.paused(),
                "error",
                status.error());
        fields.putAll(status.progress().toBson());
        return fields;
    }

    private static List<String> lines(ReshardStatus status) {
        ReshardStatus.Progress progress = status.progress();
        if (progress.phase() == Phase.NONE) {
            return List.of(status.name() + " is not being resharded.");
        }
        List<String> lines = new ArrayList<>();
        lines.add(status.name() + " to " + status.key() + ": "
                + progress.phase().label() + (status.running() ? "" : ", stopped") + (status.paused() ? ", paused" : "")
                + (status.running() && progress.throttled() ? ", throttled" : ""));
        Duration left = progress.left();
        if (progress.totalBytes() > 0) {
            lines.add("Progress: " + 100 * progress.doneBytes() / progress.totalBytes() + "%, "
                    + Words.size(progress.doneBytes()) + " of " + Words.size(progress.totalBytes())
                    + (left == null || !status.running() || status.paused()
                            ? ""
                            : ", " + Progress.clock(left.toSeconds()) + " left in this phase"));
        }
        if (status.running()) {
            lines.add("Lag: " + Render.seconds(progress.lag()) + ", "
                    + Words.count(progress.pendingKeys(), "changed document") + " waiting");
        }
        Optional.ofNullable(status.error())
                .ifPresent(error -> lines.addAll(error.lines().toList()));
        if (!status.running() && progress.phase() != Phase.SWAPPED) {
            lines.add(
                    "No process is running the job. Run 'reshard start' again to go on, or 'reshard abort' to remove it.");
        }
        return lines;
    }
}
