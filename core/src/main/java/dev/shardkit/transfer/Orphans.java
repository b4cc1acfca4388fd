package dev.shardkit.transfer;

import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Sharding;
import dev.shardkit.cluster.Node;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.routing.RoutingTable;
import dev.shardkit.routing.ShardKey;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Drops the documents that a shard holds without owning them. Only direct reads show those. */
final class Orphans {
    /** One look into the index costs about as much as hashing this many keys. */
    private static final int DOCUMENTS_PER_PROBE = 10_000;

    private Orphans() {}

    /** Gives a filter for each range of the share, since a filter serves one thread at a time. */
    static Mono<Supplier<UnaryOperator<Batch>>> filters(Share share, Node node) {
        Sharding sharding = share.collection().definition().sharding();
        String shard = share.shard();
        if (shard == null || sharding == null || share.collection().shards().size() == 1) {
            return Mono.just(UnaryOperator::identity);
        }
        RoutingTable layout = requireNonNull(sharding.layout());
        Supplier<UnaryOperator<Batch>> ownedOnly = () -> {
            Predicate<Value> owned = layout.ownedBy(shard);
            return batch -> batch.retain(owned);
        };
        return possible(share, layout, node).map(possible -> possible ? ownedOnly : UnaryOperator::identity);
    }

    /**
     * Hashing every key is a sixth of a backup's work. The hashed index has an entry for every document, so if at the
     * snapshot it has none in other shards' ranges, there is nothing to drop.
     */
    private static Mono<Boolean> possible(Share share, RoutingTable layout, Node node) {
        ShardKey key = layout.key();
        Optional<RawBsonDocument> index = share.collection()
                .definition()
                .shardKeyIndex()
                .filter(found -> Definition.keyOf(found).size() == 1);
        List<Integer> foreign = IntStream.range(0, layout.spans().size())
                .filter(span -> !layout.spans().get(span).shard().equals(share.shard()))
                .boxed()
                .toList();
        if (share.live()
                || !key.hashed()
                || index.isEmpty()
                || (long) foreign.size() * DOCUMENTS_PER_PROBE > share.size().documents()) {
            return Mono.just(true);
        }
        return Flux.fromIterable(foreign)
                .concatMap(span -> node.documents(share.find(layout.firstIn(span, Definition.nameOf(index.get())))))
                .hasElements()
                // The index may have been dropped or hidden since.
                .onErrorReturn(ServerError.class, true);
    }
}
