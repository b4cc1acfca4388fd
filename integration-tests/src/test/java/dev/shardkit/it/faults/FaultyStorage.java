package dev.shardkit.it.faults;

import dev.shardkit.spi.Storage;
import dev.shardkit.spi.StorageProvider;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A storage plugin over a folder, whose uploads a test can break, cut or hold up. */
public final class FaultyStorage implements Storage {
    private static final String SCHEME = "faulty";
    private static final Map<String, FaultyStorage> BY_LOCATION = new ConcurrentHashMap<>();

    private final Path root;
    private final BiFunction<String, Flux<ByteBuffer>, Flux<ByteBuffer>> wire;

    /** Found by {@link java.util.ServiceLoader}. */
    public static final class Provider implements StorageProvider {
        @Override
        public String scheme() {
            return SCHEME;
        }

        @Override
        public Storage open(String location) {
            return BY_LOCATION.get(location);
        }
    }

    private FaultyStorage(Path root, BiFunction<String, Flux<ByteBuffer>, Flux<ByteBuffer>> wire) {
        this.root = root;
        this.wire = wire;
    }

    /** Gives a location for the folder, at which what is stored under a name is what {@code wire} makes of it. */
    static String at(Path root, BiFunction<String, Flux<ByteBuffer>, Flux<ByteBuffer>> wire) {
        String location = SCHEME + "://" + root;
        BY_LOCATION.put(location, new FaultyStorage(root, wire));
        return location;
    }

    @Override
    public String locate(String name) {
        return SCHEME + "://" + root.resolve(name);
    }

    @Override
    public Mono<Void> write(String name, Flux<ByteBuffer> content) {
        return wire.apply(name, content)
                .collect(ByteArrayOutputStream::new, (all, piece) -> {
                    byte[] bytes = new byte[piece.remaining()];
                    piece.get(bytes);
                    all.writeBytes(bytes);
                })
                .flatMap(all -> locked(() -> {
                    Files.createDirectories(root.resolve(name).getParent());
                    return Files.write(root.resolve(name), all.toByteArray());
                }))
                .then();
    }

    @Override
    public Flux<ByteBuffer> read(String name) {
        return locked(() -> ByteBuffer.wrap(Files.readAllBytes(root.resolve(name))))
                .onErrorMap(NoSuchFileException.class, e -> new Missing(locate(name)))
                .flux();
    }

    @Override
    public Flux<String> list(String folder) {
        return locked(() -> new Folder(root).names(folder)).flatMapIterable(Function.identity());
    }

    @Override
    public Mono<Void> delete(String name) {
        Path folder = root.resolve(name).getParent();
        return locked(() -> {
                    Files.deleteIfExists(root.resolve(name));
                    return name.startsWith("data/")
                            && new Folder(folder).names("").isEmpty()
                            && Files.deleteIfExists(folder);
                })
                .then();
    }

    /** One step at a time, which makes each whole. */
    private <T> Mono<T> locked(Callable<T> step) {
        return Mono.fromCallable(() -> {
            synchronized (this) {
                return step.call();
            }
        });
    }
}
