package dev.shardkit.support;

import java.util.function.Function;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * Lets a cancelled job clean up in order. Reactor's own cancellation releases all resources at once, which would close
 * the connection that the clean-up needs; so it is turned into an error inside the job instead.
 */
public final class Stop {
    private final Sinks.Empty<Void> signal = Sinks.empty();

    private Stop() {}

    /** Runs a job to its end, even if the subscriber cancels: that only fails the steps under {@link #guard}. */
    public static <T> Mono<T> job(JobListener listener, Function<Stop, Mono<T>> job) {
        return Mono.create(sink -> {
            Stop stop = new Stop();
            sink.onCancel(stop.signal::tryEmitEmpty);
            Mono.defer(() -> job.apply(stop))
                    .singleOptional()
                    .doOnTerminate(listener::ended)
                    .subscribe(result -> result.ifPresentOrElse(sink::success, sink::success), sink::error);
        });
    }

    public <T> Mono<T> guard(Mono<T> step) {
        return Mono.firstWithSignal(
                signal.asMono().then(Mono.error(() -> new ShardkitException("Stopped on request."))), step);
    }
}
