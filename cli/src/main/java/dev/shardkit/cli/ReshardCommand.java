package dev.shardkit.cli;

import picocli.CommandLine.Command;

@Command(
        name = "reshard",
        description = "Change a live collection's shard key.",
        subcommands = {ReshardPlanCommand.class})
final class ReshardCommand {}
