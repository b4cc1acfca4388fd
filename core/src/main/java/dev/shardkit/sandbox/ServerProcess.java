package dev.shardkit.sandbox;

import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One run of a server, from its start to its exit. */
final class ServerProcess {
    private static final Duration POLL = Duration.ofMillis(40);
    private static final Duration START_LIMIT = Duration.ofMinutes(2);

    /** The server could not listen, because something else has its port. */
    static final class PortTakenException extends ShardkitException {
        PortTakenException(String message) {
            super(message);
        }
    }

    private final Workspace workspace;
    private final String name;
    private final int port;
    private final List<String> command;
    private final ServerLog log;
    private final Process process;

    ServerProcess(Workspace workspace, String name, int port, List<String> command) throws IOException {
        this.workspace = workspace;
        this.name = name;
        this.port = port;
        this.command = command;
        this.log = ServerLog.fromEndOf(workspace.folder().resolve(name + ".log"));
        this.process = workspace.spawn(command, log.file());
    }

    ServerProcess again() throws IOException {
        return new ServerProcess(workspace, name, port, command);
    }

    /** Asks the log and not the port, where a stranger that won the race for it would answer too. */
    Mono<Void> awaitListening() {
        return Flux.interval(POLL)
                .onBackpressureDrop()
                .concatMap(tick -> Blocking.call(log::saysListening), 0)
                .any(listening -> listening)
                .then()
                .or(failureOnExit())
                .timeout(START_LIMIT, failure("did not start in " + START_LIMIT.toSeconds() + " s"));
    }

    <T> Mono<T> failureOnExit() {
        return exit().then(Mono.defer(() -> failure("stopped with exit code " + process.exitValue())));
    }

    Mono<Void> kill() {
        return Blocking.run(process::destroyForcibly).then(exit());
    }

    String name() {
        return name;
    }

    long pid() {
        return process.pid();
    }

    boolean isAlive() {
        return process.isAlive();
    }

    Path logFile() {
        return log.file();
    }

    private Mono<Void> exit() {
        return Mono.fromFuture(process::onExit, true).then();
    }

    private <T> Mono<T> failure(String what) {
        return Blocking.call(() -> log.saysPortTaken()
                        ? new PortTakenException(
                                "Port " + port + " is in use. Stop what listens there, or choose another.")
                        : new ShardkitException("The sandbox server " + name + " " + what + ": " + log.cause()))
                .flatMap(Mono::error);
    }
}
