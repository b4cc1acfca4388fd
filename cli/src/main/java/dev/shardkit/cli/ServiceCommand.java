package dev.shardkit.cli;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** A command that a signal is meant to end, so that its exit code is the job's rather than the signal's. */
abstract class ServiceCommand extends JobCommand {
    private final CompletableFuture<Integer> exit = new CompletableFuture<>();

    /** @param job is given a signal that completes on SIGINT or SIGTERM */
    final <T> @Nullable T untilSignal(Function<Mono<Void>, Mono<T>> job) {
        Sinks.Empty<Void> stop = Sinks.empty();
        Thread onSignal = new Thread(() -> {
            stop.tryEmitEmpty();
            Runtime.getRuntime()
                    .halt(exit.completeOnTimeout(1, CLEAN_UP_LIMIT.toSeconds(), TimeUnit.SECONDS)
                            .join());
        });
        Runtime.getRuntime().addShutdownHook(onSignal);
        try {
            return job.apply(stop.asMono()).block();
        } finally {
            removeHook(onSignal);
        }
    }

    @Override
    final void ended(int code) {
        exit.complete(code);
    }
}
