package dev.shardkit.transfer;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Value;
import dev.shardkit.cluster.Node;
import dev.shardkit.cluster.Query;
import dev.shardkit.support.ShardkitException;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * What one cursor reads, and so the unit of retry. The server has no way to end a scan in natural order at a given
 * record, so such a range names the documents at its ends and is cut here.
 *
 * @param first the {@code _id} that it must start with, if known
 * @param end the {@code _id} at which it ends, if not at the end of the cursor
 * @param nodeBound whether it means the same only on the server that it was planned on
 */
record Range(Query query, @Nullable Value first, @Nullable Value end, boolean endIncluded, boolean nodeBound) {
    /** The documents at a range's ends were not where they had been. The share has to be planned anew. */
    static final class Shifted extends ShardkitException {
        Shifted(Query query) {
            super("The collection under " + query
                    + " kept changing faster than it could be read. Run the command again, without --max-rate.");
        }
    }

    static Range of(Query query) {
        return new Range(query, null, null, false, false);
    }

    Flux<Batch> read(Node node, long firstBatch, int batchBytes) {
        Flux<Batch> batches = node.batches(query.with(doc("batchSize", firstBatch)), batchBytes);
        if (first == null && end == null) {
            return batches;
        }
        return Flux.defer(() -> {
            Cut cut = new Cut();
            return batches.map(cut::apply).takeUntil(batch -> cut.ended).concatWith(Mono.fromRunnable(cut::check));
        });
    }

    private final class Cut {
        private boolean started = first == null;
        private boolean ended;

        Batch apply(Batch batch) {
            if (!started && batch.count() > 0) {
                started = Value.document(batch.bytes(), 0).id().equals(first);
                if (!started) {
                    throw new Shifted(query);
                }
            }
            return end == null ? batch : batch.retain(this::inside);
        }

        private boolean inside(Value document) {
            if (ended) {
                return false;
            }
            ended = document.id().equals(end);
            return !ended || endIncluded;
        }

        void check() {
            if (!started || (end != null && !ended)) {
                throw new Shifted(query);
            }
        }
    }
}
