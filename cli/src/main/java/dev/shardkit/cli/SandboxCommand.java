package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.sandbox.Sandbox;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import reactor.core.publisher.Mono;

@Command(name = "sandbox", description = "Run a throw-away cluster until Ctrl-C, and print its URI.")
final class SandboxCommand extends JobCommand {
    private static final int DEFAULT_SHARDS = 3;

    @Option(
            names = "--shards",
            paramLabel = "N",
            converter = Converters.ToCount.class,
            description = "How many shards. Default: 3.")
    private @Nullable Integer shards;

    @Option(names = "--replica-set", description = "A replica set instead of a sharded cluster.")
    private boolean replicaSet;

    @Option(
            names = "--members",
            paramLabel = "N",
            converter = Converters.ToCount.class,
            description = "Members in each shard, or in the replica set. Default: 1.")
    private int members = 1;

    @Option(
            names = "--port",
            paramLabel = "PORT",
            converter = Converters.ToCount.class,
            description = "The port in the URI. Default: any free one.")
    private @Nullable Integer port;

    @Option(
            names = "--server-version",
            paramLabel = "X.Y.Z",
            description = "The MongoDB release. Default: the one installed, else " + SandboxSpec.DEFAULT_VERSION + ".")
    private @Nullable String version;

    @Override
    void run() {
        SandboxSpec spec = sandboxSpec();
        // The sandbox stops its servers itself, however this process ends.
        try (Sandbox sandbox = start(this, spec)) {
            report(
                    () -> doc("uri", sandbox.uri(), "version", sandbox.version(), "shards", sandbox.shardNames()),
                    () -> console().result(sandbox.uri()));
            console().note("MongoDB " + sandbox.version() + " is running. Ctrl-C stops it and deletes its data.");
            Mono.never().block();
        }
    }

    static Sandbox start(JobCommand command, SandboxSpec spec) {
        try (Progress progress = new Progress(command.console())) {
            return requireNonNull(Sandbox.start(spec, progress).block());
        }
    }

    private SandboxSpec sandboxSpec() {
        if (replicaSet && shards != null) {
            throw usage("--shards and --replica-set exclude each other.");
        }
        try {
            SandboxSpec spec = (replicaSet
                            ? SandboxSpec.replicaSet()
                            : SandboxSpec.sharded(Objects.requireNonNullElse(shards, DEFAULT_SHARDS)))
                    .withMembers(members);
            spec = port == null ? spec : spec.withPort(port);
            return version == null ? spec : spec.withVersion(version);
        } catch (ShardkitException e) {
            throw usage(Words.message(e));
        }
    }
}
