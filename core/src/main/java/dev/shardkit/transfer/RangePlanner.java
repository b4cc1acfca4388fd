package dev.shardkit.transfer;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.MongoExecutionTimeoutException;
import dev.shardkit.catalog.Definition;
import dev.shardkit.cluster.Node;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.cluster.Snapshot;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonMaxKey;
import org.bson.BsonMinKey;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Cuts a share into ranges that together hold each of its documents once. */
final class RangePlanner {
    private static final long RECORD_RANGE_BYTES = 64L << 20;

    /** Reading in {@code _id} order costs the servers more than natural order, so it has to be worth more. */
    private static final long ID_RANGE_BYTES = 1L << 30;

    private static final int MAX_RANGES = 10_000;
    private static final int SAMPLES_PER_RANGE = 16;
    private static final int PARALLEL_PROBES = 4;
    private static final int SAMPLING_MILLIS = 2000;
    private static final int MORE_MILLIS_PER_SAMPLE = 20;

    private static final BsonDocument LAST = doc("hint", doc("$natural", -1));

    private final Share share;
    private final Node node;
    private final Snapshot snapshot;
    private final long rangeBytes;

    RangePlanner(Share share, Node node, long rangeBytes) {
        this.share = share;
        this.node = node;
        this.snapshot = share.snapshot();
        this.rangeBytes = rangeBytes;
    }

    Mono<List<Range>> plan(IdRange ids) {
        if (!ids.equals(IdRange.ALL)) {
            return Mono.just(List.of(Range.of(ids.bounds())));
        }
        Definition definition = share.collection().definition();
        if (definition.capped() && share.live()) {
            return upToNewest();
        }
        boolean byRecord = !share.routed() && !definition.clustered() && snapshot.time() != null;
        long bytes =
                rangeBytes > 0 ? rangeBytes : byRecord || definition.clustered() ? RECORD_RANGE_BYTES : ID_RANGE_BYTES;
        int count = (int) Math.min(MAX_RANGES, (share.size().bytes() + bytes / 2) / bytes);
        if (count < 2 || definition.capped()) {
            return Mono.just(whole());
        }
        // Early releases of 7.0 cannot start at a record.
        return byRecord
                ? byRecord(count).onErrorResume(ServerError.is(ServerError.UNKNOWN_FIELD), e -> byId(count))
                : byId(count);
    }

    private List<Range> whole() {
        return List.of(Range.of(Range.NATURAL));
    }

    /** Natural order is the fastest there is. Record numbers rise with each insert, so equal steps hold like amounts. */
    private Mono<List<Range>> byRecord(int count) {
        return node.process()
                .flatMap(process -> Mono.zip(mark(Range.NATURAL), mark(LAST)).flatMap(ends -> {
                    long first = ends.getT1().record();
                    long last = ends.getT2().record();
                    long step = Math.max(1, (last - first) / count);
                    return Flux.range(1, count - 1)
                            .flatMapSequential(i -> mark(Range.after(first + i * step)), PARALLEL_PROBES)
                            .startWith(ends.getT1())
                            .distinctUntilChanged(Mark::record)
                            .collectSortedList(Comparator.comparingLong(Mark::record))
                            .map(marks -> between(marks, last, process));
                }))
                .defaultIfEmpty(List.of());
    }

    private static List<Range> between(List<Mark> marks, long last, String process) {
        return IntStream.range(0, marks.size())
                .mapToObj(i -> {
                    Mark next = i + 1 < marks.size() ? marks.get(i + 1) : null;
                    return new Range(
                            i == 0 ? Range.NATURAL : Range.after(marks.get(i).record() - 1),
                            marks.get(i).id(),
                            next == null ? null : next.id(),
                            false,
                            new Range.Records(process, next == null ? last : next.record() - 1));
                })
                .toList();
    }

    /**
     * The bounds come from a sample of the collection as it is now: any bounds give the same documents. Sampling can take
     * most of a minute after many deletes or migrations, and the snapshot ages meanwhile, so it is given up when slow.
     */
    private Mono<List<Range>> byId(int count) {
        Query sample = IdRange.sample(share.stored(), count * SAMPLES_PER_RANGE, IdRange.ALL);
        BsonDocument limit = doc("maxTimeMS", SAMPLING_MILLIS + MORE_MILLIS_PER_SAMPLE * count * SAMPLES_PER_RANGE);
        return node.documents(
                        sample.with(limit).preferring(snapshot.preference()).withoutTimeout())
                .collectList()
                .map(ids -> {
                    List<BsonDocument> bounds = new ArrayList<>(List.of(doc("_id", new BsonMinKey())));
                    for (int i = SAMPLES_PER_RANGE; i < ids.size(); i += SAMPLES_PER_RANGE) {
                        bounds.add(ids.get(i));
                    }
                    bounds.add(doc("_id", new BsonMaxKey()));
                    List<Range> ranges = new ArrayList<>();
                    for (int i = 1; i < bounds.size(); i++) {
                        ranges.add(Range.of(new IdRange(bounds.get(i - 1), bounds.get(i)).bounds()));
                    }
                    // An upper bound is never included, not even the greatest.
                    ranges.add(Range.of(doc("filter", doc("_id", new BsonMaxKey()))));
                    return ranges;
                })
                .onErrorReturn(MongoExecutionTimeoutException.class, whole());
    }

    /**
     * Ending at the document that is newest now gives what the collection held at one moment, less any that inserts push
     * out before the first batch. Reading on would add documents that have pushed out those already read, and they would
     * not all fit again.
     */
    private Mono<List<Range>> upToNewest() {
        return mark(LAST)
                .map(newest -> List.of(new Range(Range.NATURAL, null, newest.id(), true, null)))
                .defaultIfEmpty(List.of());
    }

    private Mono<Mark> mark(BsonDocument find) {
        return node.documents(Mark.of(share.find(find)).with(doc("limit", 1)))
                .singleOrEmpty()
                .map(Mark::of);
    }
}
