package dev.shardkit.sandbox;

import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.util.concurrent.Callable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Process and file work, off the reactive threads. Cancelling interrupts it. */
final class Blocking {
    interface Action {
        void run() throws IOException;
    }

    private Blocking() {}

    static <T> Mono<T> call(Callable<T> work) {
        // Once cancelled, nobody is left to hear of the failure that the interrupt causes.
        return Mono.fromCallable(work)
                .map(Mono::just)
                .onErrorResume(failure -> Mono.just(Mono.error(explained(failure))))
                .subscribeOn(Schedulers.boundedElastic())
                .flatMap(outcome -> outcome);
    }

    static Mono<Void> run(Action action) {
        return call(() -> {
                    action.run();
                    return true;
                })
                .then();
    }

    private static Throwable explained(Throwable failure) {
        return failure instanceof IOException
                ? new ShardkitException(
                        "The sandbox cannot use a file or program (" + failure
                                + "). Check its permissions and the free space.",
                        failure)
                : failure;
    }
}
