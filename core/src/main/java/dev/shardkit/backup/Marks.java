package dev.shardkit.backup;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Selection;
import dev.shardkit.changes.Change;
import dev.shardkit.changes.ChangeFeed;
import dev.shardkit.changes.Recorder;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Snapshot;
import dev.shardkit.repository.BackupWriter;
import dev.shardkit.repository.Repository;
import dev.shardkit.support.Blocking;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * Notes which documents and collections change while a backup runs. The notes go to the repository as they come, so
 * neither memory nor the oplog has to last for the whole backup, and they outlive a crash.
 */
final class Marks {
    /** A backup that is over by then has no use for them. */
    private static final Duration GRACE = Duration.ofSeconds(5);

    private static final Duration STORED_EVERY = Duration.ofSeconds(10);
    private static final BsonDocument KEPT = doc(
            "$project",
            doc("operationType", 1, "clusterTime", 1, "collectionUUID", 1, "ns", 1, "to", 1, "documentKey._id", 1));

    private final Cluster cluster;
    private final Selection selection;
    private final Repository repository;
    private final BackupWriter writer;
    private final Progress progress;
    private final Sinks.One<Recorder> recorder = Sinks.one();
    private final Sinks.Empty<Void> wanted = Sinks.empty();
    private final Sinks.Empty<Void> reliedOn = Sinks.empty();
    private final Sinks.Empty<Void> broken = Sinks.empty();

    Marks(Cluster cluster, Selection selection, Repository repository, BackupWriter writer, Progress progress) {
        this.cluster = cluster;
        this.selection = selection;
        this.repository = repository;
        this.writer = writer;
        this.progress = progress;
    }

    /** Follows the changes while the work runs. If that fails, so does the work, but only once it depends on them. */
    <T> Mono<T> during(Mono<T> work) {
        Mono<T> following = recorder.asMono()
                .delayUntil(begun -> Mono.firstWithSignal(Mono.delay(GRACE).then(), wanted.asMono()))
                .flatMap(Recorder::run)
                .doOnError(broken::tryEmitError)
                .onErrorResume(error -> reliedOn.asMono().then(Mono.error(error)))
                .then(Mono.never());
        return Mono.firstWithSignal(work, following).doFinally(signal -> broken.tryEmitEmpty());
    }

    /** Sets where they start, unless that is settled already. */
    void begin(BsonTimestamp time) {
        if (progress.place().isEmpty()) {
            progress.mark(Optional.empty(), new Recorder.Place(time, null));
        }
        recorder.tryEmitValue(new Recorder(
                cluster,
                ChangeFeed.ofCluster(cluster, selection, KEPT),
                progress.place().orElseThrow(),
                STORED_EVERY,
                this::store));
    }

    /** Completes once every change that the snapshot sees is marked. */
    Mono<Void> settle(Snapshot snapshot) {
        return Mono.firstWithSignal(
                        broken.asMono(),
                        recorder.asMono()
                                .doOnNext(begun -> wanted.tryEmitEmpty())
                                .flatMap(begun -> begun.settle(snapshot)))
                .doOnSuccess(done -> reliedOn.tryEmitEmpty());
    }

    /** Goes through all that are stored, which may reach past the last snapshot that was settled. */
    Mono<Void> forEach(Consumer<Change> action) {
        return Flux.defer(() -> Flux.fromIterable(progress.marks()))
                .concatMap(repository::read, 0)
                .concatMap(
                        batch ->
                                Blocking.run(() -> batch.forEach(mark -> action.accept(new Change(mark.asDocument())))),
                        1)
                .then();
    }

    /** The collections that an event is about, by their stored names: two for a rename. */
    static Stream<Namespace> names(Change change) {
        return Stream.of(change.get("ns"), change.get("to")).flatMap(Marks::name);
    }

    private static Stream<Namespace> name(@Nullable Value ns) {
        Value collection = ns == null ? null : ns.get("coll");
        return ns == null || collection == null
                ? Stream.empty()
                : Stream.of(new Namespace(requireNonNull(ns.get("db")).text(), collection.text()));
    }

    private Mono<Void> store(Recorder.Run run) {
        Map<Value, Boolean> selected = new HashMap<>();
        Predicate<@Nullable Value> matters = ns -> ns != null
                && (selected.containsKey(ns)
                        ? selected.get(ns)
                        : selected.computeIfAbsent(
                                ns.detach(), first -> name(first).anyMatch(selection::matchesStored)));
        Batch marks = run.events().retain(event -> matters.test(event.get("ns")) || matters.test(event.get("to")));
        return writer.segment(Flux.just(marks).filter(batch -> batch.count() > 0))
                .singleOptional()
                .doOnNext(segment -> progress.mark(segment, run.end()))
                .then();
    }
}
