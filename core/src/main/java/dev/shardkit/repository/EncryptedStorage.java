package dev.shardkit.repository;

import dev.shardkit.spi.Storage;
import java.nio.ByteBuffer;
import java.util.regex.Pattern;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Seals every object under its name. Those who use it see plain bytes and plain lengths. */
record EncryptedStorage(Storage storage, Sealer sealer) implements Storage {
    private static final Pattern SEGMENT = Pattern.compile(Layout.DATA + "/[^/]+/([0-9a-f]{16})");

    /** A segment's own name is random, and stays with it when a resumed backup links it into another folder. */
    private static String binding(String name) {
        var segment = SEGMENT.matcher(name);
        return segment.matches() ? Layout.DATA + "/*/" + segment.group(1) : name;
    }

    @Override
    public Mono<Void> write(String name, Flux<ByteBuffer> content) {
        return storage.write(name, sealer.seal(binding(name), content));
    }

    @Override
    public Flux<ByteBuffer> read(String name) {
        return sealer.open(binding(name), storage.read(name))
                .onErrorMap(Damage.class, damage -> damage.in(locate(name)));
    }

    @Override
    public Mono<Long> size(String name) {
        return storage.size(name).map(Sealer::plainLength);
    }

    @Override
    public Mono<Void> copy(String from, String to) {
        return binding(from).equals(binding(to)) ? storage.copy(from, to) : write(to, read(from));
    }

    @Override
    public String locate(String name) {
        return storage.locate(name);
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
