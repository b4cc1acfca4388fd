package dev.shardkit.spi;

import dev.shardkit.support.ShardkitException;
import java.nio.ByteBuffer;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A store of named objects, which is all that a repository needs. Names are paths of letters, digits, dots and dashes
 * with {@code /} between the parts. Nothing is ever appended to or renamed. Failures are {@link
 * dev.shardkit.support.ShardkitException}s that name the object and the cause.
 */
public interface Storage extends AutoCloseable {
    /** The object does not exist. */
    final class Missing extends ShardkitException {
        public Missing(String where) {
            super(where + " is missing.");
        }
    }

    /** Where an object is, for messages; the empty name stands for the store. Never holds a secret. */
    String locate(String name);

    /**
     * Makes or replaces an object, whole or not at all. Once this completes it is durable, and every read and listing
     * shows it. The content may be subscribed to only once, and its pieces then belong to the store.
     */
    Mono<Void> write(String name, Flux<ByteBuffer> content);

    /** The object in pieces of any size, read as they are asked for; or {@link Missing}. */
    Flux<ByteBuffer> read(String name);

    /** How many bytes the store holds of an object; or {@link Missing}. Asked after every write, so worth overriding. */
    default Mono<Long> size(String name) {
        return read(name).reduce(0L, (sum, piece) -> sum + piece.remaining());
    }

    /** Gives an object that never changes a second name, as durably as {@link #write}. Worth overriding where that need move no bytes. */
    default Mono<Void> copy(String from, String to) {
        return write(to, read(from));
    }

    /**
     * The last parts of the names directly under a folder, sub-folders and the remains of unfinished writes included.
     * Empty if there is no such folder. In any order. The names of remains start with a dot, followed by the last part of
     * the name that was being written.
     */
    Flux<String> list(String folder);

    /** Succeeds if the object is already gone. */
    Mono<Void> delete(String name);

    @Override
    default void close() {}
}
