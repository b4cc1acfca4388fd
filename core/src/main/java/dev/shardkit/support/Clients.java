package dev.shardkit.support;

import com.mongodb.MongoClientSettings;
import com.mongodb.connection.TransportSettings;
import com.mongodb.reactivestreams.client.MongoClient;
import com.mongodb.reactivestreams.client.MongoClients;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Makes driver clients that close quietly. */
public final class Clients {
    private Clients() {}

    /**
     * With the driver's own thread pool, a read that ends just as the client closes is rejected, and the JDK prints that
     * as a stack trace. This pool drops it.
     */
    public static MongoClient create(MongoClientSettings settings) {
        var threads = new ThreadPoolExecutor(
                0,
                Integer.MAX_VALUE,
                10,
                TimeUnit.SECONDS,
                new SynchronousQueue<>(),
                Clients::daemon,
                new ThreadPoolExecutor.DiscardPolicy());
        return MongoClients.create(MongoClientSettings.builder(settings)
                .transportSettings(TransportSettings.asyncBuilder()
                        .executorService(threads)
                        .build())
                .build());
    }

    private static Thread daemon(Runnable task) {
        Thread thread = new Thread(task, "shardkit-driver");
        thread.setDaemon(true);
        return thread;
    }
}
