package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.cluster.Route;
import dev.shardkit.reshard.FenceChoice;
import dev.shardkit.reshard.Reshard;
import dev.shardkit.reshard.ReshardRequest;
import dev.shardkit.reshard.ReshardResult;
import dev.shardkit.support.Words;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "start",
        description =
                "Reshard a collection while it is in use, or go on with a job that has stopped. The swap at the end drops the old collection.")
final class ReshardStartCommand extends JobCommand {
    @Mixin
    private final KeyOptions keys = new KeyOptions();

    @Mixin
    private final LayoutOptions layout = new LayoutOptions();

    @Option(names = "--hold", description = "Keep the copy current, and swap it in only on 'reshard cutover'.")
    private boolean hold;

    @Option(
            names = "--fence",
            paramLabel = "auto|gateway|validator",
            completionCandidates = Converters.Fences.class,
            description =
                    "What stops writes during the cut-over. Default: auto, which stops the job first if it has seen deletes or multi-document updates.")
    private FenceChoice fence = FenceChoice.AUTO;

    @Option(
            names = "--backup-first",
            paramLabel = "REPO",
            description = "Back the collection up there before anything changes.")
    private @Nullable String backupFirst;

    @Mixin
    private final PassphraseOption passphrase = new PassphraseOption();

    @Option(
            names = "--max-rate",
            paramLabel = "SIZE",
            converter = Converters.ToBytes.class,
            description = "Document bytes a second to copy and compare, as in 50MB.")
    private long maxRate;

    @Option(
            names = "--max-lag",
            paramLabel = "SECONDS",
            converter = Converters.ToCount.class,
            description =
                    "Copy only while the double-writes and the secondaries are less behind. Default: ${DEFAULT-VALUE}.")
    private int maxLag = (int) ReshardRequest.Copying.DEFAULT.maxLag().toSeconds();

    @Option(
            names = "--cutover-budget",
            paramLabel = "MILLIS",
            converter = Converters.ToCount.class,
            description =
                    "Undo a cut-over that has not swapped in this time, and try later. Default: ${DEFAULT-VALUE}.")
    private int budget = (int) ReshardRequest.Switching.DEFAULT.budget().toMillis();

    @Option(
            names = "--route",
            paramLabel = "auto|direct|mongos",
            completionCandidates = Converters.Routes.class,
            description =
                    "Copy between the shards themselves, or through mongos. Default: auto, which is direct where it can be.")
    private Route route = Route.AUTO;

    @Option(
            names = "--slice-size",
            paramLabel = "SIZE",
            converter = Converters.ToBytes.class,
            description = "The most to copy at one snapshot, and so for a rerun to repeat. Default: 1GiB.")
    private long sliceBytes;

    @Mixin
    private final ReshardTarget target = new ReshardTarget();

    @Override
    void run() {
        if (backupFirst != null && backupFirst.isBlank()) {
            throw usage("Give --backup-first a repository.");
        }
        ReshardRequest request = new ReshardRequest(
                target.connection(this),
                layout.request(target.name(), List.of(keys.one(this)), this),
                new ReshardRequest.Copying(route, maxRate, Duration.ofSeconds(maxLag), sliceBytes),
                new ReshardRequest.Switching(hold, fence, Duration.ofMillis(budget)),
                backupFirst == null ? null : PassphraseOption.askingIfNeeded(passphrase.at(backupFirst, this), this));
        report(this, await(listener -> Reshard.start(request, listener)));
    }

    static void report(JobCommand command, ReshardResult result) {
        String work = result.attempts() == 0
                ? ""
                : " " + Words.count(result.documents(), "document") + " compared; writes were refused for "
                        + result.refused().toMillis() + " ms"
                        + (result.attempts() == 1 ? "." : " at most, in " + result.attempts() + " attempts.");
        command.report(
                () -> doc(
                        "ns",
                        result.name().toString(),
                        "key",
                        result.key().pattern(),
                        "changed",
                        result.changed(),
                        "documents",
                        result.documents(),
                        "attempts",
                        result.attempts(),
                        "refusedMillis",
                        result.refused().toMillis()),
                () -> command.console()
                        .result(result.name() + (result.changed() ? " now" : " already") + " has the key "
                                + result.key() + "." + work));
    }
}
