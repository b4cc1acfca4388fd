package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.changes.Times;
import dev.shardkit.follow.Follow;
import dev.shardkit.follow.FollowRequest;
import dev.shardkit.follow.FollowResult;
import dev.shardkit.support.Words;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "follow", description = "Record changes until stopped, so that restore --at can reach any time.")
final class FollowCommand extends ServiceCommand {
    @Option(names = "--uri", paramLabel = "URI", description = "The deployment to follow. Default: SHARDKIT_URI.")
    private @Nullable String uri;

    @Mixin
    private final RepositoryOption repository = new RepositoryOption();

    @Mixin
    private final SelectionOptions selection = new SelectionOptions();

    @Mixin
    private final ConnectionOptions connection = new ConnectionOptions();

    @Override
    void run() {
        FollowRequest request = new FollowRequest(
                connection.to(required(uri, "--uri", "SHARDKIT_URI"), this),
                repository.location(this),
                selection.selection());
        try (Progress progress = new Progress(console())) {
            FollowResult result = requireNonNull(untilSignal(stop -> Follow.run(request, progress, stop)));
            report(
                    () -> doc("changes", result.events(), "until", TimeOption.json(result.settled())),
                    () -> console()
                            .result("Recorded " + Words.count(result.events(), "change") + ", up to "
                                    + Times.describe(result.settled()) + "."));
        }
    }
}
