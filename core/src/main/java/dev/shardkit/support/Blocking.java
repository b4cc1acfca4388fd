package dev.shardkit.support;

import java.util.concurrent.Callable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Blocking work, moved off the threads that must not wait. */
public final class Blocking {
    /** Work with no result. */
    public interface Task {
        void run() throws Exception;
    }

    private Blocking() {}

    public static <T> Mono<T> call(Callable<T> work) {
        return Mono.fromCallable(work).subscribeOn(Schedulers.boundedElastic());
    }

    public static Mono<Void> run(Task task) {
        return call(() -> {
                    task.run();
                    return true;
                })
                .then();
    }
}
