package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(name = "completion", description = "Print a completion script for bash and zsh: source <(shardkit completion)")
final class CompletionCommand extends JobCommand {
    @Override
    void run() {
        String script = AutoComplete.bash("shardkit", spec().root().commandLine());
        report(() -> doc("script", script), () -> console().out().println(script));
    }
}
