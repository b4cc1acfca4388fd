package dev.shardkit.cli;

import dev.shardkit.repository.KeyCost;
import dev.shardkit.support.Words;
import picocli.CommandLine.Option;

/** How dear a guess at a new passphrase is to be. */
final class KeyCostOptions {
    @Option(
            names = "--kdf-memory",
            paramLabel = "MIB",
            converter = Converters.ToCount.class,
            description = "Argon2id's memory for the new passphrase, " + KeyCost.LEAST_MIB + " to " + KeyCost.MOST_MIB
                    + ". Default: ${DEFAULT-VALUE}.")
    private int memory = KeyCost.DEFAULT.memoryMib();

    @Option(
            names = "--kdf-passes",
            paramLabel = "N",
            converter = Converters.ToCount.class,
            description = "Its passes over that memory, " + KeyCost.LEAST_PASSES + " to " + KeyCost.MOST_PASSES
                    + ". Default: ${DEFAULT-VALUE}.")
    private int passes = KeyCost.DEFAULT.passes();

    KeyCost cost(JobCommand command) {
        try {
            return new KeyCost(memory, passes);
        } catch (IllegalArgumentException e) {
            throw command.usage(Words.message(e));
        }
    }
}
