package dev.shardkit.repository;

import dev.shardkit.bson.Batch;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.support.JobListener;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A backup in which some collections have had their layers, and any further events, worked out. Each of those is then
 * one base with an exact tally, whatever it was stored as. That takes a pass over those that are more than a base, and
 * temporary files in proportion to the changes.
 */
public final class State implements AutoCloseable {
    private final Repository repository;
    private final Flattening flattening;
    private final StoredBackup backup;
    private final Map<Segment, Flux<Batch>> views = new HashMap<>();

    /** A segment that is not stored as such, and how to read it. */
    record View(Segment segment, Flux<Batch> documents) {}

    private State(Repository repository, Flattening flattening, StoredBackup stored, Map<Namespace, List<View>> flat) {
        this.repository = repository;
        this.flattening = flattening;
        this.backup = new StoredBackup(
                stored.manifest(),
                stored.contents().stream()
                        .map(each -> flat.containsKey(each.name())
                                ? StoredCollection.of(
                                        each.definition(),
                                        each.uuid(),
                                        flat.get(each.name()).stream()
                                                .map(View::segment)
                                                .toList())
                                : each)
                        .toList());
        flat.values().forEach(all -> all.forEach(view -> views.put(view.segment(), view.documents())));
    }

    /** @param chosen those of the backup's collections that will be read */
    public static Mono<State> open(
            Repository repository,
            StoredBackup backup,
            List<StoredCollection> chosen,
            Sequel sequel,
            JobListener listener) {
        return Mono.defer(() -> {
            Flattening flattening = new Flattening(repository, chosen, listener);
            AtomicBoolean opened = new AtomicBoolean();
            return flattening
                    .run(sequel)
                    .map(flat -> new State(repository, flattening, backup, flat))
                    .doOnNext(state -> opened.set(true))
                    .doFinally(signal -> {
                        if (!opened.get()) {
                            flattening.close();
                        }
                    });
        });
    }

    /** Opens it for the time of some work. */
    public static <T> Mono<T> using(
            Repository repository,
            StoredBackup backup,
            List<StoredCollection> chosen,
            Sequel sequel,
            JobListener listener,
            Function<State, Mono<T>> work) {
        return using(open(repository, backup, chosen, sequel, listener), work);
    }

    public static <T> Mono<T> using(Mono<State> opening, Function<State, Mono<T>> work) {
        return opening.flatMap(state -> Mono.using(() -> state, work));
    }

    public StoredBackup backup() {
        return backup;
    }

    /** @param segment of a chosen collection, as {@link #backup} has it */
    public Flux<Batch> read(Segment segment) {
        return views.containsKey(segment) ? views.get(segment) : repository.read(segment);
    }

    /** @param collection a chosen one, as {@link #backup} has it */
    public Flux<Batch> read(StoredCollection collection) {
        if (collection.layered()) {
            throw new IllegalArgumentException(collection.name() + " was not chosen");
        }
        return Flux.fromIterable(collection.segments()).concatMap(this::read, 0);
    }

    @Override
    public void close() {
        flattening.close();
    }
}
