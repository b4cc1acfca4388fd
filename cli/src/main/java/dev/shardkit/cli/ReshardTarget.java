package dev.shardkit.cli;

import static java.util.Objects.requireNonNull;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Connection;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The collection that a reshard command is about, and the way to its cluster. */
final class ReshardTarget {
    @Parameters(
            paramLabel = "NS",
            converter = Converters.ToNamespace.class,
            description = "The collection, as db.collection.")
    private @Nullable Namespace name;

    @Option(names = "--uri", paramLabel = "URI", description = "The cluster's mongos. Default: SHARDKIT_URI.")
    private @Nullable String uri;

    @Mixin
    private final ConnectionOptions connection = new ConnectionOptions();

    Namespace name() {
        return requireNonNull(name);
    }

    Connection connection(JobCommand command) {
        return connection.to(command.required(uri, "--uri", "SHARDKIT_URI"), command);
    }
}
