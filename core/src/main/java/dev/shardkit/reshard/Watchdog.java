package dev.shardkit.reshard;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.shardkit.cluster.Connection;
import dev.shardkit.support.Blocking;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** The job's end of a second, small process that ends a cut-over if this one cannot. See {@link WatchdogMain}. */
final class Watchdog {
    private static final Duration START_LIMIT = Duration.ofSeconds(60);
    private static final Path SETSID = Path.of("/usr/bin/setsid");

    private final Process process;
    private final PrintStream pipe;
    private final Lease lease;
    private final Disposable ticks;
    private final Mono<Void> started;

    private Watchdog(Process process, Connection connection, Lease lease) {
        this.process = process;
        this.lease = lease;
        this.pipe = new PrintStream(process.getOutputStream(), true, UTF_8);
        // A pipe, because the connection holds secrets.
        pipe.println(WatchdogMain.orders(connection, lease.job().name(), lease.token()));
        this.ticks = lease.beats().subscribe(beat -> pipe.println());
        this.started = Blocking.call(() -> process.inputReader(UTF_8).lines().anyMatch(WatchdogMain.READY::equals))
                .cache()
                .then();
    }

    /** Has a watchdog stand by while the work runs. */
    static <T> Mono<T> during(Connection connection, Lease lease, Function<Watchdog, Mono<T>> work) {
        return Mono.usingWhen(
                Blocking.call(() -> new Watchdog(launch(), connection, lease))
                        .onErrorMap(IOException.class, error -> missing(Words.reason(error))),
                work,
                watchdog -> Blocking.run(() -> watchdog.dismiss(true)),
                (watchdog, error) -> Blocking.run(() -> watchdog.dismiss(false)),
                watchdog -> Blocking.run(() -> watchdog.dismiss(false)));
    }

    /** No fence may go up without it. */
    Mono<Void> ready() {
        return started.timeout(START_LIMIT, Mono.error(() -> missing("it does not answer")))
                .then(Mono.defer(() -> !process.isAlive() ? Mono.error(missing("it has ended")) : Mono.empty()));
    }

    private static ShardkitException missing(String why) {
        return new ShardkitException(
                "The cut-over needs a watchdog process, but " + why
                        + ". It is started with this JVM's java and java.class.path, which must hold shardkit and its libraries. Nothing is fenced; run the command again.");
    }

    private static Process launch() throws IOException {
        List<String> command = new ArrayList<>();
        // In a session of its own, where the system offers that, it outlives a signal to the whole process group.
        if (Files.isExecutable(SETSID)) {
            command.add(SETSID.toString());
        }
        command.addAll(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xms16m",
                "-Xmx256m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-cp",
                System.getProperty("java.class.path"),
                WatchdogMain.class.getName()));
        return new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    /** With an attempt still open, the end of the pipe sets it to work. */
    private void dismiss(boolean succeeded) {
        ticks.dispose();
        if (succeeded || lease.job().attempt().isEmpty()) {
            process.destroyForcibly();
        }
        pipe.close();
    }
}
