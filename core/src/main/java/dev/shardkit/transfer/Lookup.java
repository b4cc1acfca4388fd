package dev.shardkit.transfer;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.IdKey;
import dev.shardkit.bson.Order;
import dev.shardkit.bson.RawBuilder;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Definition;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Node;
import dev.shardkit.cluster.Query;
import dev.shardkit.routing.Key;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.support.Blocking;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reads parts of one collection at a scan's snapshot, from whichever shards have them. */
public final class Lookup {
    private static final int MOST_IDS = 20_000;
    private static final int BYTES_AT_ONCE = 32 << 20;
    private static final int ID_BATCH_BYTES = 1 << 20;

    private final Share share;
    private final Intake intake;
    private final Fallback fallback;

    Lookup(Share share, Intake intake, Fallback fallback) {
        this.share = share;
        this.intake = intake;
        this.fallback = fallback;
    }

    /** How many {@code _id}s to ask for at once, so that a retry repeats little. */
    public int idsAtOnce() {
        return (int) Math.min(MOST_IDS, share.size().documentsIn(BYTES_AT_ONCE));
    }

    /**
     * All documents that have one of these {@code _id}s; not those that only the collection's collation finds equal.
     *
     * @param sink as {@link Scan.Sink}
     */
    public <R> Mono<R> documents(List<Value> ids, Function<Flux<Batch>, Mono<R>> sink) {
        Set<ByteBuffer> wanted = ids.stream().map(Lookup::key).collect(Collectors.toSet());
        int batchBytes = intake.batchBytes();
        BsonDocument find =
                doc("filter", Query.idIn(ids), "batchSize", share.size().documentsIn(batchBytes) + 1);
        return attempt(
                share,
                (now, node) -> intake.take(
                        now,
                        node.batches(now.find(find), batchBytes),
                        batch -> batch.retain(document -> wanted.contains(key(document.id()))),
                        sink));
    }

    private static ByteBuffer key(Value id) {
        return ByteBuffer.wrap(IdKey.of(0, id));
    }

    /**
     * The {@code _id} of each document in a part of the shard key's space, some perhaps twice. It asks primaries, which keep
     * the documents of a chunk that moves for as long as a cursor needs them.
     */
    public Mono<Void> ids(ShardKey key, Key min, Key max, Consumer<Value> sink) {
        Optional<RawBsonDocument> index = share.collection().definition().shardKeyIndex();
        RawBsonDocument pattern = index.map(Definition::keyOf).orElse(key.pattern());
        BsonDocument find = doc(
                "hint", index.<Object>map(Definition::nameOf).orElse(pattern),
                "min", bound(pattern, key, min),
                "max", max.compareTo(key.max()) == 0 ? null : bound(pattern, key, max),
                "collation", doc("locale", "simple"),
                "projection", doc("_id", 1),
                "batchSize", MOST_IDS);
        return attempt(
                share.at(share.snapshot().fromPrimaries()),
                (now, node) -> node.batches(now.find(find), ID_BATCH_BYTES)
                        .concatMap(batch -> Blocking.run(() -> batch.forEach(found -> sink.accept(found.id()))), 0)
                        .then());
    }

    /** The first entry for a key, in an index that may have more fields. */
    private static RawBsonDocument bound(RawBsonDocument index, ShardKey key, Key point) {
        RawBuilder bound = new RawBuilder().putAll(key.bound(point));
        Value.of(index).fields().stream()
                .skip(key.fields().size())
                .forEach(field -> bound.put(
                        field.name(), Order.compare(field.value(), Value.of(0)) < 0 ? Value.MAX_KEY : Value.MIN_KEY));
        return bound.build();
    }

    private <R> Mono<R> attempt(Share from, BiFunction<Share, Node, Mono<R>> read) {
        return from.pick()
                .flatMap(node -> fallback.attempt(from, now -> read.apply(now, node)))
                .retryWhen(Faults.retry());
    }
}
