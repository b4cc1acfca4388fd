package dev.shardkit.repository;

import dev.shardkit.spi.Storage;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Does not take a store's word for a write: one that kept less than it was sent would go unnoticed until a restore. */
record CheckedStorage(Storage storage) implements Storage {
    @Override
    public Mono<Void> write(String name, Flux<ByteBuffer> content) {
        return Mono.defer(() -> {
            AtomicLong sent = new AtomicLong();
            AtomicBoolean sentAll = new AtomicBoolean();
            return storage.write(
                            name,
                            content.doOnNext(piece -> sent.addAndGet(piece.remaining()))
                                    .doOnComplete(() -> sentAll.set(true)))
                    .then(Mono.defer(() -> storage.size(name)))
                    .filter(stored -> !sentAll.get() || stored != sent.get())
                    .flatMap(stored -> reject(name, stored, sentAll.get() ? sent.toString() : "more"));
        });
    }

    @Override
    public Mono<Void> copy(String from, String to) {
        return storage.copy(from, to)
                .then(Mono.defer(() -> Mono.zip(storage.size(to), storage.size(from))))
                .filter(sizes -> !sizes.getT1().equals(sizes.getT2()))
                .flatMap(sizes -> reject(to, sizes.getT1(), sizes.getT2().toString()));
    }

    private Mono<Void> reject(String name, long stored, String expected) {
        return storage.delete(name)
                .onErrorComplete()
                .then(Mono.error(new ShardkitException(locate(name)
                        + " was not stored whole: the store reported success and holds " + Words.count(stored, "byte")
                        + " of " + expected + ". Check the store, then run the command again.")));
    }

    @Override
    public String locate(String name) {
        return storage.locate(name);
    }

    @Override
    public Flux<ByteBuffer> read(String name) {
        return storage.read(name);
    }

    @Override
    public Mono<Long> size(String name) {
        return storage.size(name);
    }

    @Override
    public Flux<String> list(String folder) {
        return storage.list(folder);
    }

    @Override
    public Mono<Void> delete(String name) {
        return storage.delete(name);
    }

    @Override
    public void close() {
        storage.close();
    }
}
