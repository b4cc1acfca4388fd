package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.cluster.Connection;
import dev.shardkit.reshard.Reshard;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "abort", description = "Stop a job and remove all that it has made. The collection stays as it is.")
final class ReshardAbortCommand extends JobCommand {
    @Mixin
    private final ReshardTarget target = new ReshardTarget();

    @Override
    void run() {
        Connection connection = target.connection(this);
        boolean found = await(listener -> Reshard.abort(connection, target.name(), listener));
        report(
                () -> doc("ns", target.name().toString(), "aborted", found),
                () -> console()
                        .result(
                                found
                                        ? "The job on " + target.name() + " is removed, with its copy."
                                        : target.name() + " is not being resharded."));
    }
}
