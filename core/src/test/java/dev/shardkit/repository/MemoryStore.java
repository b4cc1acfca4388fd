package dev.shardkit.repository;

import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Documents;
import dev.shardkit.spi.Storage;
import dev.shardkit.spi.StorageProvider;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.bson.BsonDateTime;
import org.bson.BsonString;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Objects in memory. Each job reaches them through a view of its own, whose operations a test can fail or hold up. */
public final class MemoryStore {
    private static final Map<String, Storage> VIEWS = new ConcurrentHashMap<>();
    private static final AtomicInteger SERIAL = new AtomicInteger();

    private final NavigableMap<String, byte[]> objects = new TreeMap<>();

    /** Stands between a job and each of its operations. */
    public interface Wire {
        Wire STRAIGHT = (verb, name, operation) -> operation;

        Mono<Object> pass(String verb, String name, Mono<Object> operation);
    }

    /** Found by {@link java.util.ServiceLoader}. */
    public static final class Provider implements StorageProvider {
        @Override
        public String scheme() {
            return "memory";
        }

        @Override
        public Storage open(String location) {
            return requireNonNull(VIEWS.remove(location));
        }
    }

    /** It can be opened once. */
    public String location(Wire wire) {
        String location = "memory://" + SERIAL.incrementAndGet();
        VIEWS.put(location, new View(wire));
        return location;
    }

    public String location() {
        return location(Wire.STRAIGHT);
    }

    public synchronized MemoryStore copy() {
        MemoryStore copy = new MemoryStore();
        copy.objects.putAll(objects);
        return copy;
    }

    public synchronized List<String> names(String prefix) {
        return objects.keySet().stream().filter(name -> name.startsWith(prefix)).toList();
    }

    public synchronized long bytes(String prefix) {
        return names(prefix).stream()
                .mapToLong(name -> objects.get(name).length)
                .sum();
    }

    public synchronized void put(String name, byte... bytes) {
        objects.put(name, bytes);
    }

    public synchronized void remove(String name) {
        objects.remove(name);
    }

    /** Makes every lock look as if it had run out so long ago. */
    public void lapseLocks(Duration ago) {
        DocumentStore store = new DocumentStore(new View(Wire.STRAIGHT));
        for (String name : names("locks/")) {
            if (!name.endsWith(Layout.REVOKED) && !name.contains("/.")) {
                store.readOne(
                                name,
                                lock -> Documents.with(
                                        lock,
                                        "expiresAt",
                                        new BsonDateTime(
                                                Instant.now().minus(ago).toEpochMilli())))
                        .map(lock -> Documents.with(lock, "machine", new BsonString("elsewhere")))
                        .flatMap(lock -> store.write(name, List.of(lock)))
                        .block();
            }
        }
    }

    private final class View implements Storage {
        private final Wire wire;

        View(Wire wire) {
            this.wire = wire;
        }

        @Override
        public String locate(String name) {
            return "memory:/" + name;
        }

        @Override
        public Mono<Void> write(String name, Flux<ByteBuffer> content) {
            return content.collect(ByteArrayOutputStream::new, (all, piece) -> {
                        byte[] bytes = new byte[piece.remaining()];
                        piece.get(bytes);
                        all.writeBytes(bytes);
                    })
                    .flatMap(all -> step("write", name, () -> objects.put(name, all.toByteArray())))
                    .then();
        }

        @Override
        public Flux<ByteBuffer> read(String name) {
            return step("read", name, () -> objects.get(name))
                    .switchIfEmpty(Mono.error(() -> new Missing(locate(name))))
                    .map(bytes -> ByteBuffer.wrap((byte[]) bytes))
                    .flux();
        }

        @Override
        public Flux<String> list(String folder) {
            String prefix = folder.isEmpty() ? "" : folder + "/";
            return step("list", folder, () -> names(prefix))
                    .flatMapIterable(names -> (List<?>) names)
                    .map(name -> name.toString().substring(prefix.length()).replaceFirst("/.*", ""))
                    .distinct();
        }

        @Override
        public Mono<Void> delete(String name) {
            return step("delete", name, () -> objects.remove(name)).then();
        }

        private Mono<Object> step(String verb, String name, Supplier<Object> operation) {
            return Mono.defer(() -> wire.pass(verb, name, Mono.fromSupplier(() -> {
                synchronized (MemoryStore.this) {
                    return operation.get();
                }
            })));
        }
    }
}
