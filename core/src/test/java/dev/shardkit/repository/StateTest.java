package dev.shardkit.repository;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Documents;
import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Sharding;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.support.Blocking;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Random histories, stored as layers and events, against lists to which the same was done. */
class StateTest {
    private static final int IDS = 40;

    @TempDir
    Path folder;

    private Random random = new Random(0);
    private int serial;

    @BeforeEach
    void makeRepository() {
        Repository.creating(folder.toString(), Mono::just).block();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})
    void layersAndEventsAddUpToWhatWasWritten(int seed) {
        random = new Random(seed);
        List<Model> models = List.of(new Model("plain"), new Model("sharded"), new Model("capped"), new Model("other"));
        for (Model model : models) {
            for (int layers = random.nextInt(4); layers > 0; layers--) {
                model.addLayer();
            }
        }
        List<StoredCollection> stored = models.stream().map(Model::stored).toList();
        assertHolds(stored, Sequel.NONE, models);

        List<BsonDocument> events = Stream.generate(
                        () -> models.get(random.nextInt(3)).write())
                .limit(random.nextInt(150))
                .toList();
        Sequel sequel = new Sequel(
                Flux.fromIterable(events).buffer(7).map(Batch::of),
                change -> new Namespace("db", change.get("to").text()));
        assertHolds(stored, sequel, models);
    }

    @Test
    void aCollectionWhoseDocumentsWereAllDeletedHasNoSegments() {
        Model model = new Model("plain");
        model.layers.add(new Layer(
                Layer.Kind.CHANGES,
                store(model.documents.stream()
                        .map(each -> doc("_id", each.get("_id")))
                        .toList()),
                List.of()));
        model.documents.clear();

        assertHolds(List.of(model.stored()), Sequel.NONE, List.of(model));
    }

    /** It was read without a snapshot, and so after some of the events that its layer starts with. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void aCappedBaseMayAlreadyReflectSomeOfItsEvents(int seed) {
        random = new Random(seed);
        Model model = new Model("capped");
        List<BsonDocument> events = new ArrayList<>(model.writes(60));
        model.layers.set(0, Layer.base(store(model.documents)));
        events.addAll(model.writes(random.nextInt(20)));
        model.layers.add(new Layer(Layer.Kind.EVENTS, List.of(), store(events)));

        assertHolds(List.of(model.stored()), Sequel.NONE, List.of(model));
    }

    @Test
    void lostKeysFailInsteadOfBringingDocumentsBack() throws IOException {
        Model model = new Model("plain");
        List<Segment> keys = store(List.of(doc("_id", 1)));
        model.layers.add(new Layer(Layer.Kind.CHANGES, keys, List.of()));
        Files.delete(folder.resolve(keys.get(0).name()));

        assertThatThrownBy(() -> assertHolds(List.of(model.stored()), Sequel.NONE, List.of(model)))
                .isInstanceOf(ShardkitException.class)
                .hasMessageContaining(keys.get(0).name());
    }

    private void assertHolds(List<StoredCollection> stored, Sequel sequel, List<Model> models) {
        Repository.using(
                        folder.toString(),
                        repository -> State.using(
                                repository,
                                new StoredBackup(null, stored),
                                stored,
                                sequel,
                                JobListener.SILENT,
                                state -> Blocking.run(() -> {
                                    for (int i = 0; i < models.size(); i++) {
                                        models.get(i)
                                                .assertIn(
                                                        state,
                                                        state.backup()
                                                                .contents()
                                                                .get(i));
                                    }
                                })))
                .block();
    }

    private List<Segment> store(List<BsonDocument> documents) {
        DocumentStore store = new DocumentStore(new FolderStorage(folder));
        return Flux.fromIterable(documents)
                .buffer(random.nextInt(15, 60))
                .concatMap(some -> store.write(
                        "data/test/" + serial++,
                        Flux.fromIterable(some).buffer(6).map(Batch::of)))
                .collectList()
                .block();
    }

    /** A collection whose kind is its name. In the sharded one, an {@code _id} can be on each side of the key. */
    private final class Model {
        final String name;
        final List<BsonDocument> documents = new ArrayList<>();
        final List<Layer> layers = new ArrayList<>();

        Model(String name) {
            this.name = name;
            writes(random.nextInt(5) == 0 ? 0 : 80);
            layers.add(Layer.base(store(documents)));
        }

        boolean capped() {
            return name.equals("capped");
        }

        boolean sharded() {
            return name.equals("sharded");
        }

        void addLayer() {
            List<BsonDocument> events = writes(random.nextInt(40));
            if (capped()) {
                layers.add(new Layer(Layer.Kind.EVENTS, List.of(), store(events)));
                return;
            }
            Set<Long> ids = events.stream()
                    .map(event -> id(event.getDocument("documentKey")))
                    .collect(Collectors.toSet());
            layers.add(new Layer(
                    Layer.Kind.CHANGES,
                    store(ids.stream().map(id -> doc("_id", anyType(id))).toList()),
                    store(documents.stream()
                            .filter(each -> ids.contains(id(each)))
                            .toList())));
        }

        List<BsonDocument> writes(int count) {
            return Stream.generate(this::write).limit(count).toList();
        }

        /** Changes a document, and gives the event. */
        BsonDocument write() {
            long id = random.nextInt(IDS);
            int side = sharded() ? random.nextInt(2) : 0;
            BsonDocument old = documents.stream()
                    .filter(each -> id(each) == id && Documents.number(each, "side") == side)
                    .findFirst()
                    .orElse(null);
            BsonDocument next = doc("_id", old == null ? anyType(id) : old.get("_id"), "side", side, "n", serial++);
            BsonDocument event =
                    doc("to", name, "documentKey", doc("side", sharded() ? side : null, "_id", next.get("_id")));
            String type = old == null
                    ? "insert"
                    : List.of("update", "replace", "delete").get(random.nextInt(3));
            switch (type) {
                case "insert" -> documents.add(next);
                case "delete" -> documents.remove(old);
                default -> documents.set(documents.indexOf(old), next);
            }
            event.putAll(doc(
                    "operationType", type,
                    "fullDocument", type.equals("insert") || type.equals("replace") ? next : null,
                    "rawUpdateDescription",
                            type.equals("update") ? doc("$v", 2, "diff", doc("u", doc("n", next.get("n")))) : null));
            return event;
        }

        StoredCollection stored() {
            Definition definition = new Definition(
                    new Namespace("db", name),
                    Kind.COLLECTION,
                    raw(doc("capped", capped())),
                    List.of(),
                    sharded() ? new Sharding(ShardKey.parse("side"), false, List.of(), null) : null,
                    false);
            return new StoredCollection(
                    definition, null, List.copyOf(layers), layers.get(0).tally());
        }

        void assertIn(State state, StoredCollection flat) {
            List<BsonDocument> found = state.read(flat)
                    .<BsonDocument>concatMapIterable(Batch::documents)
                    .collectList()
                    .block();
            assertThat(found).as(name).containsExactlyInAnyOrderElementsOf(documents);
            if (capped()) {
                assertThat(found).isEqualTo(documents);
            }
            assertThat(flat.tally()).as(name).isEqualTo(Tally.of(Batch.of(documents)));
            for (Segment segment : flat.segments()) {
                assertThat(state.read(segment)
                                .map(Tally::of)
                                .reduce(Tally::plus)
                                .block())
                        .isEqualTo(segment.tally());
            }
        }

        private BsonValue anyType(long id) {
            return List.of(new BsonInt32((int) id), new BsonInt64(id), new BsonDouble((double) id))
                    .get(random.nextInt(3));
        }

        private static long id(BsonDocument document) {
            return Documents.number(document, "_id");
        }
    }
}
