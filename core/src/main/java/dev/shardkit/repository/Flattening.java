package dev.shardkit.repository;

import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Tally;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.changes.Change;
import dev.shardkit.changes.Replay;
import dev.shardkit.support.Blocking;
import dev.shardkit.support.JobListener;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Works out what is left of each layer of some collections, by reading them through once, and replays their events. */
final class Flattening implements AutoCloseable {
    private static final int PARALLEL_SEGMENTS =
            Math.min(4, Runtime.getRuntime().availableProcessors() + 1);
    private static final int PLACES_PER_SEGMENT_BITS = 36;

    private final Repository repository;
    private final List<StoredCollection> collections;
    private final JobListener listener;
    private final Mask mask = new Mask();
    private final Replay replay;
    private final Replayed replayed = new Replayed();

    /** The collections that are more than their base, by index. */
    private final Set<Integer> changed = new ConcurrentSkipListSet<>();

    /** A segment, with the index of its collection, of its layer there, and its own in that. */
    private record Part(int collection, int layer, int index, Segment segment) {}

    Flattening(Repository repository, List<StoredCollection> collections, JobListener listener) {
        this.repository = repository;
        this.collections = collections;
        this.listener = listener;
        this.replay = new Replay(
                collections.stream().map(StoredCollection::definition).toList());
        IntStream.range(0, collections.size())
                .filter(index -> collections.get(index).layered())
                .forEach(changed::add);
    }

    /** The new segments of each collection that is more than its base. They can be read until this is closed. */
    Mono<Map<Namespace, List<State.View>>> run(Sequel sequel) {
        return takeStoredEvents()
                .then(takeSequel(sequel))
                .then(Mono.defer(() -> changed.isEmpty() ? Mono.just(Map.of()) : flatten()));
    }

    private Mono<Map<Namespace, List<State.View>>> flatten() {
        List<Part> documents = parts(layer -> layer.kind() == Layer.Kind.EVENTS ? List.of() : layer.segments());
        listener.phase(
                "Applying changes",
                documents.stream()
                        .mapToLong(part -> part.segment().tally().bytes())
                        .sum());
        return Flux.fromIterable(parts(Layer::keys))
                .flatMap(this::takeKeys, PARALLEL_SEGMENTS)
                .then(Blocking.run(mask::seal))
                .thenMany(Flux.fromIterable(documents))
                .flatMapSequential(
                        part -> sift(part).map(left -> Map.entry(part.collection(), left)), PARALLEL_SEGMENTS)
                .collectMultimap(Map.Entry::getKey, Map.Entry::getValue)
                .flatMap(left -> Blocking.call(() -> {
                    replay.finish(replayed);
                    replay.close();
                    replayed.flush();
                    return changed.stream()
                            .collect(Collectors.toMap(
                                    index -> collections.get(index).name(),
                                    index -> Stream.concat(
                                                    left.getOrDefault(index, List.of()).stream(),
                                                    replayed.of(index).stream())
                                            .toList()));
                }));
    }

    private List<Part> parts(Function<Layer, List<Segment>> which) {
        List<Part> parts = new ArrayList<>();
        for (int collection : changed) {
            List<Layer> layers = collections.get(collection).layers();
            for (int layer = 0; layer < layers.size(); layer++) {
                List<Segment> segments = which.apply(layers.get(layer));
                for (int index = 0; index < segments.size(); index++) {
                    parts.add(new Part(collection, layer, index, segments.get(index)));
                }
            }
        }
        return parts;
    }

    private Mono<Void> takeStoredEvents() {
        return Flux.fromIterable(parts(layer -> layer.kind() == Layer.Kind.EVENTS ? layer.segments() : List.of()))
                .concatMap(part -> takeEvents(repository.read(part.segment()), change -> part.collection()), 0)
                .then();
    }

    private Mono<Void> takeSequel(Sequel sequel) {
        Map<Namespace, Integer> indexes = new HashMap<>();
        collections.forEach(collection -> indexes.put(collection.name(), indexes.size()));
        return takeEvents(
                sequel.events(), change -> indexes.getOrDefault(sequel.target().apply(change), -1));
    }

    private Mono<Void> takeEvents(Flux<Batch> events, ToIntFunction<Change> target) {
        return Change.joined(events)
                .concatMap(
                        changes -> Blocking.run(() -> changes.forEach(change -> {
                            int collection = target.applyAsInt(change);
                            if (collection >= 0 && change.isWrite()) {
                                changed.add(collection);
                                mask.add(collection, requireNonNull(change.id()), Mask.EVENTS);
                                replay.event(collection, change);
                            }
                        })),
                        1)
                .then();
    }

    private Mono<Void> takeKeys(Part part) {
        return repository
                .read(part.segment())
                .concatMap(
                        keys -> Blocking.run(
                                () -> keys.forEach(key -> mask.add(part.collection(), key.id(), part.layer()))),
                        0)
                .then();
    }

    /** Hands the documents that have events to the replay, and gives the segment as the rest, if any are left. */
    private Mono<State.View> sift(Part part) {
        Segment segment = part.segment();
        AtomicLong place = new AtomicLong((long) part.index() << PLACES_PER_SEGMENT_BITS);
        Flux<Batch> left = kept(part, document -> {});
        return kept(part, document -> replay.document(part.collection(), place.getAndIncrement(), document))
                .map(Tally::of)
                .reduce(Tally::plus)
                .map(tally -> new State.View(
                        new Segment(segment.name(), segment.size(), segment.largest(), tally),
                        tally.equals(segment.tally()) ? repository.read(segment) : left))
                .doOnSuccess(done -> listener.advance(segment.tally().bytes()));
    }

    /** The whole of a capped collection goes through the replay, which puts it back in order. */
    private Flux<Batch> kept(Part part, Consumer<Value> toReplay) {
        boolean capped = collections.get(part.collection()).definition().capped();
        Predicate<Value> keep = document -> {
            Mask.Fate fate = capped ? Mask.Fate.REPLAYED : mask.fate(part.collection(), part.layer(), document);
            if (fate == Mask.Fate.REPLAYED) {
                toReplay.accept(document);
            }
            return fate == Mask.Fate.KEPT;
        };
        return repository
                .read(part.segment())
                .concatMap(batch -> Blocking.call(() -> batch.retain(keep)), 0)
                .filter(batch -> batch.count() > 0);
    }

    @Override
    public void close() {
        mask.close();
        replay.close();
        replayed.close();
    }
}
