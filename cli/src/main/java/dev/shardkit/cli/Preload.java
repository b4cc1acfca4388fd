package dev.shardkit.cli;

import com.mongodb.MongoClientSettings;
import dev.shardkit.support.Words;
import java.time.Duration;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Initialises the libraries that every job needs on an idle core, while the command line is being parsed. */
final class Preload {
    private Preload() {}

    static void start() {
        Thread thread = new Thread(Preload::run, "preload");
        thread.setDaemon(true);
        // Whatever fails here fails again, with a message, where it is needed.
        thread.setUncaughtExceptionHandler((failed, error) -> {});
        thread.start();
    }

    private static void run() {
        Mono.just(1)
                .subscribeOn(Schedulers.boundedElastic())
                .timeout(Duration.ofSeconds(1))
                .block();
        MongoClientSettings.builder().build();
        Words.randomHex(1);
    }
}
