package dev.shardkit.repository;

import dev.shardkit.bson.Batch;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.changes.Change;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/**
 * Events to apply on top of a backup.
 *
 * @param target is asked once for each event, in order, for the collection that it writes to, by the name that this has
 *     in the end; none for an event that is to be passed over
 */
public record Sequel(Flux<Batch> events, Function<Change, @Nullable Namespace> target) {
    public static final Sequel NONE = new Sequel(Flux.empty(), change -> null);
}
