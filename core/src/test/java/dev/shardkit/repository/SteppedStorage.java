package dev.shardkit.repository;

import dev.shardkit.spi.Storage;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Supplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A store in memory whose every step waits its turn, which a seed chooses. A listing takes a step for each name, as a paged one
 * does. All runs on the caller's thread.
 */
final class SteppedStorage implements Storage {
    final NavigableMap<String, byte[]> objects = new TreeMap<>();

    private final List<Runnable> waiting = new ArrayList<>();
    private final Random random;

    SteppedStorage(Random random) {
        this.random = random;
    }

    /**
     * Takes steps until none is left, often several of one caller's in a row.
     *
     * @param killOneIn a step that is never taken is its caller's death; 0 for none
     */
    void run(int killOneIn, Runnable afterEachStep) {
        int stay = 1 + random.nextInt(12);
        while (!waiting.isEmpty()) {
            Runnable step =
                    waiting.remove(random.nextInt(stay) > 0 ? waiting.size() - 1 : random.nextInt(waiting.size()));
            if (killOneIn == 0 || random.nextInt(killOneIn) > 0) {
                step.run();
                afterEachStep.run();
            }
        }
    }

    private <T> Mono<T> step(Supplier<T> action) {
        return Mono.<Boolean>create(turn -> waiting.add(() -> turn.success(true)))
                .mapNotNull(now -> action.get());
    }

    @Override
    public String locate(String name) {
        return name;
    }

    @Override
    public Mono<Void> write(String name, Flux<ByteBuffer> content) {
        return step(() -> objects.put(name, SealerTest.joined(content))).then();
    }

    @Override
    public Flux<ByteBuffer> read(String name) {
        return step(() -> objects.get(name))
                .map(ByteBuffer::wrap)
                .switchIfEmpty(Mono.error(() -> new Missing(name)))
                .flux();
    }

    @Override
    public Flux<String> list(String folder) {
        String prefix = folder.isEmpty() ? "" : folder + "/";
        return after(prefix)
                .expand(this::after)
                .filter(name -> name.startsWith(prefix))
                .map(name -> name.substring(prefix.length()).replaceFirst("/.*", ""))
                .distinct()
                .collectList()
                .flatMapIterable(names -> names);
    }

    private Mono<String> after(String name) {
        return step(() -> objects.higherKey(name));
    }

    @Override
    public Mono<Void> delete(String name) {
        return step(() -> objects.remove(name)).then();
    }
}
