package dev.shardkit.s3;

import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import reactor.core.publisher.Mono;

/**
 * Blocking work that can be called off. It is never interrupted, which would leave the outcome of a request unknown; it
 * stops before its next one.
 */
final class Task {
    /** Not Reactor's bounded pool: while the store is down, waiting requests would hold all of that. */
    static final Executor THREADS = Executors.newCachedThreadPool(work -> {
        Thread thread = new Thread(work, "shardkit-s3");
        thread.setDaemon(true);
        return thread;
    });

    private final CountDownLatch calledOff = new CountDownLatch(1);

    /** Work that is a task of its own. */
    static <T> Mono<T> of(Function<Task, T> work) {
        return Mono.defer(() -> {
            Task task = new Task();
            return task.step(THREADS, () -> work.apply(task));
        });
    }

    /** Cancelling a step calls the whole task off. */
    <T> Mono<T> step(Executor executor, Supplier<T> work) {
        return Mono.create(sink -> {
            CountDownLatch unheard = new CountDownLatch(1);
            sink.onCancel(() -> {
                unheard.countDown();
                callOff();
            });
            executor.execute(() -> {
                try {
                    sink.success(work.get());
                } catch (RuntimeException | Error failure) {
                    if (unheard.getCount() > 0) {
                        sink.error(failure);
                    }
                }
            });
        });
    }

    void callOff() {
        calledOff.countDown();
    }

    void requireWanted() {
        if (calledOff.getCount() == 0) {
            throw new CancellationException();
        }
    }

    /** Ends early if the task is called off. */
    void pause(Duration time) {
        try {
            if (calledOff.await(time.toMillis(), TimeUnit.MILLISECONDS)) {
                throw new CancellationException();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException();
        }
    }
}
