package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.changes.Times;
import dev.shardkit.follow.Follow;
import dev.shardkit.follow.FollowRequest;
import dev.shardkit.follow.FollowResult;
import dev.shardkit.support.Words;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import reactor.core.publisher.Sinks;

@Command(name = "follow", description = "Record changes until stopped, so that restore --at can reach any time.")
final class FollowCommand extends JobCommand {
    @Option(names = "--uri", paramLabel = "URI", description = "The deployment to follow. Default: SHARDKIT_URI.")
    private @Nullable String uri;

    @Mixin
    private final RepositoryOption repository = new RepositoryOption();

    @Mixin
    private final SelectionOptions selection = new SelectionOptions();

    @Mixin
    private final ConnectionOptions connection = new ConnectionOptions();

    private final CompletableFuture<Integer> exit = new CompletableFuture<>();

    /** A signal is how this command is meant to end, so the exit code is the job's rather than the signal's. */
    @Override
    void run() {
        FollowRequest request = new FollowRequest(
                connection.to(required(uri, "--uri", "SHARDKIT_URI"), this),
                repository.location(this),
                selection.selection());
        Sinks.Empty<Void> stop = Sinks.empty();
        Thread onSignal = new Thread(() -> {
            stop.tryEmitEmpty();
            Runtime.getRuntime()
                    .halt(exit.completeOnTimeout(1, CLEAN_UP_LIMIT.toSeconds(), TimeUnit.SECONDS)
                            .join());
        });
        Runtime.getRuntime().addShutdownHook(onSignal);
        try (Progress progress = new Progress(console())) {
            FollowResult result =
                    requireNonNull(Follow.run(request, progress, stop.asMono()).block());
            report(
                    () -> doc("changes", result.events(), "until", TimeOption.json(result.settled())),
                    () -> console()
                            .result("Recorded " + Words.count(result.events(), "change") + ", up to "
                                    + Times.describe(result.settled()) + "."));
        } finally {
            removeHook(onSignal);
        }
    }

    @Override
    void ended(int code) {
        exit.complete(code);
    }
}
