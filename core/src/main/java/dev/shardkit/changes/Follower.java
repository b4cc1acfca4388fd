package dev.shardkit.changes;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.ReadPreference;
import dev.shardkit.bson.Documents;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Snapshot;
import dev.shardkit.support.Waits;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Marks the key of every write to one collection, and tells when the feed, or whoever takes the keys, has caught up. */
public final class Follower {
    private static final Duration NUDGES = Duration.ofSeconds(1);

    private static final String STAYS = "stays";

    private final Cluster cluster;
    private final ChangeFeed feed;
    private final BsonTimestamp start;
    private final ChangedKeys keys;
    private final Hurry hurry;

    /** Recent cluster times that are not done yet, with this machine's clock at each. */
    private final NavigableMap<BsonTimestamp, Long> ticks = new TreeMap<>();

    private volatile @Nullable Snapshot position;

    /** @param placing the paths whose values give a document its place, for {@link ChangedKeys#watchMoves} */
    public Follower(Cluster cluster, Namespace name, BsonTimestamp start, List<String> placing) {
        this.cluster = cluster;
        this.start = start;
        this.hurry = new Hurry(cluster);
        this.keys = new ChangedKeys(start, Runtime.getRuntime().maxMemory() / 20);
        this.feed = new ChangeFeed(
                cluster,
                name.database(),
                name.collection(),
                doc(
                        "$project",
                        doc(
                                "operationType",
                                1,
                                "clusterTime",
                                1,
                                "documentKey._id",
                                1,
                                "collectionUUID",
                                1,
                                "txnNumber",
                                1,
                                STAYS,
                                stays(placing))));
    }

    public ChangedKeys keys() {
        return keys;
    }

    /**
     * Follows until it is cancelled. Only a full set of keys holds it back.
     *
     * @param observer sees each event first, and by throwing keeps the feed from passing it
     */
    public Mono<Void> run(Consumer<Change> observer) {
        Mono<Void> marking = feed.from(new Recorder.Place(start, null), hurry::patience)
                .concatMap(
                        page -> {
                            position = page.position();
                            page.changes().forEach(change -> mark(change, observer));
                            keys.advance(page.time());
                            return Waits.until(() -> !keys.full(), Hurry.HURRIED)
                                    .then(page.behind() ? Mono.empty() : breathe());
                        },
                        0)
                .then();
        Mono<?> tick = ChangeFeed.now(cluster).doOnNext(this::tick).then(ChangeFeed.nudge(cluster));
        return Mono.firstWithSignal(marking, Waits.forever(tick, NUDGES));
    }

    /** A moment no earlier than any event that has been marked. Empty until the feed has opened. */
    public Optional<Snapshot> position() {
        return Optional.ofNullable(position);
    }

    /** Completes once every write that is visible now has been marked.  */
    public Mono<Void> heardAll() {
        return Snapshot.now(cluster, ReadPreference.primary())
                .flatMap(hurry::lastEventOf)
                .flatMap(now -> hurry.passing(keys::position, now));
    }

    /** Completes once every event up to now is done. */
    public Mono<Void> caughtUp() {
        return ChangeFeed.now(cluster).flatMap(this::caughtUp);
    }

    public Mono<Void> caughtUp(BsonTimestamp time) {
        return hurry.passing(keys::doneUpTo, time);
    }

    /** Gives up large batches for short delays while the work runs. */
    public <T> Mono<T> hurrying(Mono<T> work) {
        return hurry.during(work);
    }

    /** A pause in which a batch worth handling gathers. It is cut short when somebody is waiting. */
    public Mono<Void> breathe() {
        return hurry.breathe();
    }

    /** How long ago the oldest write that is still waiting was made. */
    public Duration lag() {
        BsonTimestamp done = keys.flowingUpTo();
        synchronized (ticks) {
            ticks.headMap(done).clear();
            Map.Entry<BsonTimestamp, Long> oldest = ticks.firstEntry();
            return oldest == null
                    ? Duration.ZERO
                    : Duration.ofNanos(System.nanoTime() - oldest.getValue())
                            .plusSeconds(Math.max(0, oldest.getKey().getTime() - done.getTime() - 1));
        }
    }

    /**
     * True of an insert, and of an update whose diff names none of these paths' first fields. A diff has them under
     * {@code u}, {@code i} or {@code d}, or behind an {@code s} if only a part has changed.
     */
    private static BsonDocument stays(List<String> placing) {
        String diff = "$rawUpdateDescription.diff";
        Stream<BsonDocument> untouched = placing.stream()
                .map(path -> path.replaceFirst("(?s)\\..*", ""))
                .flatMap(field -> Stream.of(".u.", ".i.", ".d.", ".s")
                        .map(section -> hasType(diff + section + field, "missing")));
        return doc(
                "$or",
                List.of(
                        doc("$eq", List.of("$operationType", "insert")),
                        doc(
                                "$and",
                                Stream.concat(Stream.of(hasType(diff, "object")), untouched)
                                        .toList())));
    }

    private static BsonDocument hasType(String path, String type) {
        return doc("$eq", List.of(doc("$type", path), type));
    }

    private void mark(Change change, Consumer<Change> observer) {
        observer.accept(change);
        Value id = change.id();
        if (id != null) {
            keys.mark(id, change.time(), !Documents.flag(change.event(), STAYS));
        }
    }

    private void tick(BsonTimestamp time) {
        synchronized (ticks) {
            ticks.putIfAbsent(time, System.nanoTime());
        }
    }
}
