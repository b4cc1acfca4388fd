package dev.shardkit.cli;

import dev.shardkit.cluster.Connection;
import dev.shardkit.reshard.FenceChoice;
import dev.shardkit.reshard.Reshard;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "cutover",
        description = "Swap in the copy of a job that is holding or has stopped, and wait for the end.")
final class ReshardCutoverCommand extends JobCommand {
    @Option(
            names = "--fence",
            paramLabel = "auto|gateway|validator",
            completionCandidates = Converters.Fences.class,
            description = "What stops writes during the cut-over. Default: as the job was started.")
    private FenceChoice fence = FenceChoice.AUTO;

    @Option(
            names = "--no-recheck",
            description = "Rely on the comparison that a holding job made before it began to hold.")
    private boolean noRecheck;

    @Mixin
    private final ReshardTarget target = new ReshardTarget();

    @Override
    void run() {
        Connection connection = target.connection(this);
        ReshardStartCommand.report(
                this, await(listener -> Reshard.cutover(connection, target.name(), fence, !noRecheck, listener)));
    }
}
