package dev.shardkit.support;

import com.mongodb.MongoClientSettings;
import com.mongodb.connection.TransportSettings;
import com.mongodb.reactivestreams.client.MongoClient;
import com.mongodb.reactivestreams.client.MongoClients;
import java.util.List;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Makes driver clients that share their threads. */
public final class Clients {
    /**
     * Each thread that reads a large reply keeps a native buffer of that size, so few threads means little memory. No
     * client may shut the pool down: a read that ends just then would be rejected, with a stack trace on stderr.
     */
    private static final ThreadPoolExecutor THREADS =
            new ThreadPoolExecutor(
                    0, Integer.MAX_VALUE, 10, TimeUnit.SECONDS, new SynchronousQueue<>(), Clients::daemon) {
                @Override
                public void shutdown() {}

                @Override
                public List<Runnable> shutdownNow() {
                    return List.of();
                }
            };

    private Clients() {}

    public static MongoClient create(MongoClientSettings settings) {
        return MongoClients.create(MongoClientSettings.builder(settings)
                .transportSettings(TransportSettings.asyncBuilder()
                        .executorService(THREADS)
                        .build())
                .build());
    }

    private static Thread daemon(Runnable task) {
        Thread thread = new Thread(task, "shardkit-driver");
        thread.setDaemon(true);
        return thread;
    }
}
