package dev.shardkit.it.faults;

import com.mongodb.MongoException;
import com.mongodb.client.MongoClient;
import dev.shardkit.it.Dump;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.bson.BsonTimestamp;

/**
 * One database, which one thread changes in atomic steps, and the record of what it held after each. That tells what it
 * held at any cluster time, without a snapshot, a change stream or any of the product's code.
 */
final class Lane {
    private final MongoClient client;
    private final String database;
    private final Duration pause;
    private final Steps steps;
    private final List<Moment> moments = new CopyOnWriteArrayList<>();

    /** What is done to a database. */
    interface Steps {
        /** @param number counts from 0 */
        void take(int number);

        /** What the database holds now. It must not change with later steps. */
        Supplier<Dump> state();
    }

    /** @param by a time after this step and before the next */
    private record Moment(BsonTimestamp by, Supplier<Dump> state) {}

    Lane(MongoClient client, String database, Duration pause, Steps steps) {
        this.client = client;
        this.database = database;
        this.pause = pause;
        this.steps = steps;
        note();
    }

    String database() {
        return database;
    }

    int stepsTaken() {
        return moments.size() - 1;
    }

    Repeating start() {
        return new Repeating(() -> {
            try {
                steps.take(stepsTaken());
                note();
            } catch (MongoException e) {
                throw new AssertionError("Step " + stepsTaken() + " in " + database + " failed", e);
            }
            LockSupport.parkNanos(pause.toNanos());
        });
    }

    /** The state after the last step that had ended by then, and after the one that may have been under way. */
    List<Dump> statesAt(BsonTimestamp time) {
        long ended = moments.stream()
                .filter(moment -> moment.by().compareTo(time) <= 0)
                .count();
        return moments.stream()
                .skip(ended - 1)
                .limit(2)
                .map(moment -> moment.state().get())
                .toList();
    }

    private void note() {
        moments.add(new Moment(Setup.clusterTime(client), steps.state()));
    }
}
