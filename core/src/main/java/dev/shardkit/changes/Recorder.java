package dev.shardkit.changes;

import static java.util.Objects.requireNonNull;

import com.mongodb.ReadPreference;
import dev.shardkit.bson.Batch;
import dev.shardkit.bson.BatchBuilder;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Snapshot;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Hands a feed's events to a store, in runs, and tells when the store has all that a snapshot sees. */
public final class Recorder {
    private static final int RUN_BYTES = 4 << 20;

    private final Cluster cluster;
    private final ChangeFeed feed;
    private final Duration every;
    private final Function<Run, Mono<Void>> store;
    private final Hurry hurry;
    private final BatchBuilder gathered = new BatchBuilder();
    private final Queue<BsonTimestamp> awaited = new ConcurrentLinkedQueue<>();
    private volatile Place stored;
    private long storedAt = System.nanoTime();

    /**
     * How far a feed has come.
     *
     * @param time every event before it has been delivered
     * @param token where exactly to go on; none to start with the events at that time
     */
    public record Place(BsonTimestamp time, @Nullable RawBsonDocument token) {}

    /** The events between the last run's end and this one's, perhaps none, without their tokens. */
    public record Run(Batch events, Place end) {}

    /** @param every how long events may wait for more, before they are stored */
    public Recorder(Cluster cluster, ChangeFeed feed, Place start, Duration every, Function<Run, Mono<Void>> store) {
        this.cluster = cluster;
        this.feed = feed;
        this.stored = start;
        this.every = every;
        this.store = store;
        this.hurry = new Hurry(cluster);
    }

    /** Records until it is cancelled or fails. Subscribing again goes on after the last run that was stored. */
    public Mono<Void> run() {
        return Mono.defer(() -> {
            gathered.take();
            return feed.from(stored, hurry::patience)
                    .concatMap(page -> gather(page).then(page.behind() ? Mono.empty() : hurry.breathe()), 0)
                    .then();
        });
    }

    /** Gives a time no earlier than any acknowledged write, once all that a snapshot there sees is stored. */
    public Mono<BsonTimestamp> settle() {
        return Snapshot.now(cluster, ReadPreference.primary())
                .delayUntil(this::settle)
                .map(now -> requireNonNull(now.time()));
    }

    /** Completes once every write that the snapshot sees is stored, with all the events of its transaction. */
    public Mono<Void> settle(Snapshot snapshot) {
        return hurry.during(hurry.lastEventOf(snapshot)
                .flatMap(time -> Mono.using(
                        () -> awaited.add(time),
                        added -> hurry.passing(() -> stored.time(), time),
                        added -> awaited.remove(time))));
    }

    private Mono<Void> gather(ChangeFeed.Page page) {
        page.events().forEach(event -> gathered.add(event.withoutId()));
        boolean due = gathered.length() >= RUN_BYTES
                || System.nanoTime() - storedAt >= every.toNanos()
                || awaited.stream()
                        .anyMatch(time -> stored.time().compareTo(time) <= 0 && time.compareTo(page.time()) < 0);
        if (!due) {
            return Mono.empty();
        }
        Run run = new Run(gathered.take(), new Place(page.time(), page.token()));
        storedAt = System.nanoTime();
        return store.apply(run).then(Mono.fromRunnable(() -> stored = run.end()));
    }
}
