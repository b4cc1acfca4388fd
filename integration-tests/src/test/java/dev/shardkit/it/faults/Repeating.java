package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.eventually;

import com.mongodb.MongoException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** A step that a thread repeats until it is closed. The server may refuse a step; anything else fails the test. */
public final class Repeating implements AutoCloseable {
    private final AtomicLong succeeded = new AtomicLong();
    private final CompletableFuture<Void> loop;
    private volatile boolean closed;

    public Repeating(Runnable step) {
        loop = CompletableFuture.runAsync(() -> repeat(step), task -> new Thread(task).start());
    }

    private void repeat(Runnable step) {
        while (!closed) {
            try {
                step.run();
                succeeded.incrementAndGet();
            } catch (MongoException refused) {
                // Conflicts are what these loads are for, and tests check how many steps got through.
            }
        }
    }

    public long succeeded() {
        return succeeded.get();
    }

    /** Returns once one more step has succeeded. */
    public void awaitNext() {
        long before = succeeded();
        eventually().until(() -> succeeded() > before);
    }

    @Override
    public void close() {
        closed = true;
        loop.join();
    }
}
