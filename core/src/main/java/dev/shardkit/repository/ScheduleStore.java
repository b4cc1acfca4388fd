package dev.shardkit.repository;

import dev.shardkit.spi.Storage;
import java.util.List;
import java.util.function.Function;
import org.bson.BsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The small documents that schedulers keep in a repository. No backup depends on them. */
public interface ScheduleStore {
    Flux<String> names();

    /** Empty if there is none of that name. An error if it is damaged, or lacks a field that {@code parse} asks for. */
    <T> Mono<T> read(String name, Function<BsonDocument, T> parse);

    /** Makes or replaces one. */
    Mono<Void> write(String name, BsonDocument document);

    Mono<Void> delete(String name);

    static ScheduleStore in(Storage storage) {
        DocumentStore store = new DocumentStore(storage);
        return new ScheduleStore() {
            @Override
            public Flux<String> names() {
                return storage.list(Layout.SCHEDULE).filter(name -> !name.startsWith("."));
            }

            @Override
            public <T> Mono<T> read(String name, Function<BsonDocument, T> parse) {
                return store.readOne(path(name), parse::apply).onErrorComplete(Storage.Missing.class);
            }

            @Override
            public Mono<Void> write(String name, BsonDocument document) {
                return store.write(path(name), List.of(document)).then();
            }

            @Override
            public Mono<Void> delete(String name) {
                return storage.delete(path(name));
            }

            private String path(String name) {
                return Layout.SCHEDULE + "/" + name;
            }
        };
    }
}
