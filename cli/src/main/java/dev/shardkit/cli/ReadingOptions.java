package dev.shardkit.cli;

import com.mongodb.ReadPreference;
import dev.shardkit.cluster.Route;
import dev.shardkit.transfer.ReadOptions;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How a deployment is read. */
final class ReadingOptions {
    @Option(
            names = "--route",
            paramLabel = "auto|direct|mongos",
            completionCandidates = Converters.Routes.class,
            description =
                    "Read the shards themselves, or through mongos. Default: auto, which is direct where it can be.")
    private Route route = Route.AUTO;

    @Option(
            names = "--read-preference",
            paramLabel = "MODE",
            completionCandidates = Converters.ReadPreferences.class,
            converter = Converters.ToReadPreference.class,
            description = "Which members to read, such as secondary. Default: as the URI says, else primary.")
    private @Nullable ReadPreference preference;

    @Option(
            names = "--max-rate",
            paramLabel = "SIZE",
            converter = Converters.ToBytes.class,
            description = "Document bytes a second over all shards, as in 50MB.")
    private long maxRate;

    @Option(
            names = "--parallel",
            paramLabel = "N",
            converter = Converters.ToCount.class,
            description = "How many ranges to read at once. Default: two for each core, as far as the heap allows.")
    private int parallel;

    @Option(
            names = "--range-size",
            paramLabel = "SIZE",
            converter = Converters.ToBytes.class,
            description =
                    "How much one cursor reads, and so one retry repeats. Default: 64MiB, or 1GiB through mongos.")
    private long rangeBytes;

    ReadOptions options() {
        return new ReadOptions(route, preference, maxRate, rangeBytes, parallel);
    }
}
