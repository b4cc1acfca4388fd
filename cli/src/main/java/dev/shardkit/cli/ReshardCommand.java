package dev.shardkit.cli;

import picocli.CommandLine.Command;

@Command(
        name = "reshard",
        description = "Change a live collection's shard key.",
        subcommands = {
            ReshardPlanCommand.class,
            ReshardStartCommand.class,
            ReshardStatusCommand.class,
            ReshardStatusCommand.Pause.class,
            ReshardStatusCommand.Resume.class,
            ReshardCutoverCommand.class,
            ReshardAbortCommand.class
        })
final class ReshardCommand {}
