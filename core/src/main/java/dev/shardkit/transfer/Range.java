package dev.shardkit.transfer;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Value;
import dev.shardkit.cluster.Node;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.Reply;
import dev.shardkit.support.ShardkitException;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * What one cursor reads, and so the unit of retry. The server has no way to end a scan in natural order at a given
 * record, so such a range is cut here: at a snapshot by the documents at its ends, and without one, when those may have
 * been deleted, by record number.
 *
 * @param find the fields of the command
 * @param first the {@code _id} that it must start with, if known
 * @param end the {@code _id} at which it ends, if not at the end of the cursor
 */
record Range(
        BsonDocument find,
        @Nullable Value first,
        @Nullable Value end,
        boolean endIncluded,
        @Nullable Records records) {
    static final BsonDocument NATURAL = doc("hint", doc("$natural", 1));

    /**
     * Where a range in natural order ends.
     *
     * @param process the only one in which the numbers hold: recovery from a crash may number the latest documents anew
     */
    record Records(String process, long last) {}

    /** The documents at a range's ends were not where they had been. The share has to be planned anew. */
    static final class Shifted extends ShardkitException {
        Shifted(Share share) {
            super(share + " kept changing faster than it could be read. Run the command again, without --max-rate.");
        }
    }

    static Range of(BsonDocument find) {
        return new Range(find, null, null, false, null);
    }

    /** Despite its name, {@code $_startAt} starts after the record, which need not exist. */
    static BsonDocument after(long record) {
        return doc("hint", doc("$natural", 1), "$_requestResumeToken", true, "$_startAt", doc("$recordId", record));
    }

    /** Whether it means the same only on the server that it was planned on. */
    boolean nodeBound() {
        return records != null || end != null;
    }

    Flux<Batch> read(Share share, Node node, int batchBytes) {
        Query query = share.find(find).with(doc("batchSize", share.size().documentsIn(batchBytes)));
        if (records != null && share.live()) {
            return node.process()
                    .filter(records.process()::equals)
                    .switchIfEmpty(Mono.error(() -> new Shifted(share)))
                    .thenMany(node.replies(query.with(doc("$_requestResumeToken", true)), batchBytes))
                    .takeUntil(reply -> reached(reply) >= records.last())
                    .concatMap(reply -> upTo(records.last(), reply, share, node), 0);
        }
        Flux<Batch> batches = node.batches(query, batchBytes);
        if (first == null && end == null) {
            return batches;
        }
        return Flux.defer(() -> {
            Cut cut = new Cut(share);
            return batches.map(cut::apply).takeUntil(batch -> cut.ended).concatWith(Mono.fromRunnable(cut::check));
        });
    }

    /** A document that was deleted between the two reads stays in, and is then a changed key like any other. */
    private static Mono<Batch> upTo(long last, Reply reply, Share share, Node node) {
        Batch batch = reply.batch();
        long reached = reached(reply);
        if (reached <= last || batch.count() == 0) {
            return Mono.just(batch);
        }
        return node.batches(Mark.of(share.find(after(last))).with(doc("batchSize", batch.count() + 1)), 1 << 16)
                .concatMap(marks -> Flux.fromIterable(marks.documents()), 0)
                .map(Mark::of)
                .takeUntil(mark -> mark.record() >= reached)
                .map(Mark::id)
                .collect(Collectors.toSet())
                .map(beyond -> batch.retain(document -> !beyond.contains(document.id())));
    }

    /** At the end of the collection, the token names no record. */
    private static long reached(Reply reply) {
        return reply.resume() != null && reply.resume().token().get("$recordId") instanceof BsonInt64 record
                ? record.getValue()
                : Long.MAX_VALUE;
    }

    private final class Cut {
        private final Share share;
        private boolean started = first == null;
        private boolean ended;

        Cut(Share share) {
            this.share = share;
        }

        Batch apply(Batch batch) {
            if (!started && batch.count() > 0) {
                started = Value.document(batch.bytes(), 0).id().equals(first);
                if (!started) {
                    throw new Shifted(share);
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
                throw new Shifted(share);
            }
        }
    }
}
