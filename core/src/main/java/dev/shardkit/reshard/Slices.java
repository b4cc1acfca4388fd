package dev.shardkit.reshard;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.transfer.IdRange;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongConsumer;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/**
 * Walks a collection in ranges of {@code _id}, each short enough to be read at one snapshot. No snapshot, and no stretch
 * of the oplog, has to last for the whole job.
 */
final class Slices {
    private static final long LARGEST_BYTES = 1L << 30;
    private static final int SECONDS_AT_MAX_RATE = 10;
    private static final int CUTS_PER_SLICE = 16;
    private static final int MAX_CUTS = 20_000;
    private static final int MAX_SETBACKS = 8;
    private static final Duration QUICK = Duration.ofSeconds(20);
    private static final Duration SLOW = Duration.ofSeconds(90);

    private final Cluster cluster;
    private final Namespace name;
    private final long totalBytes;
    private final long largest;
    private final LongConsumer behind;
    private final Deque<RawBsonDocument> cuts = new ArrayDeque<>();
    private long sliceBytes;
    private long bytesPerCut;
    private @Nullable BsonDocument from;
    private boolean ended;
    private int setbacks;

    /** A slice took so long that its snapshot expired, or that too much changed meanwhile. */
    static final class TooLong extends ShardkitException {
        TooLong() {
            super(
                    "Even a small part of the collection cannot be read before its snapshot expires, or before too many of its documents change. Raise --max-rate, or run the command again when there are fewer writes.");
        }
    }

    /** What to do with a slice. */
    interface Work {
        /** @param again whether part of this range has been tried before */
        Mono<Void> on(IdRange slice, boolean again);
    }

    /** @param behind hears, before each slice, about how many bytes come before it */
    Slices(Cluster cluster, Namespace name, long totalBytes, ReshardRequest.Copying copying, LongConsumer behind) {
        this.cluster = cluster;
        this.name = name;
        this.totalBytes = totalBytes;
        this.behind = behind;
        long wanted = copying.sliceBytes() > 0 ? copying.sliceBytes() : LARGEST_BYTES;
        this.largest = copying.maxRate() > 0 ? Math.min(wanted, copying.maxRate() * SECONDS_AT_MAX_RATE) : wanted;
        this.sliceBytes = largest;
    }

    /** @param start where an earlier walk had got to; none for the beginning */
    Mono<Void> each(@Nullable BsonDocument start, Work work) {
        from = start;
        AtomicBoolean again = new AtomicBoolean(start != null);
        return Mono.defer(this::next)
                .flatMap(slice -> work.on(slice, again.get()).thenReturn(slice))
                .elapsed()
                .doOnNext(done -> {
                    again.set(false);
                    pass(done.getT2(), Duration.ofMillis(done.getT1()));
                })
                .retryWhen(Retry.indefinitely().filter(this::shrinkAfter).doBeforeRetry(signal -> again.set(true)))
                .repeat(() -> !ended)
                .then();
    }

    /** A collection that fits in one slice is read in natural order, which is much the fastest. */
    private Mono<IdRange> next() {
        if (from == null && totalBytes <= sliceBytes) {
            behind.accept(0);
            return Mono.just(IdRange.ALL);
        }
        return (bytesPerCut == 0 ? sample() : Mono.<Void>empty()).then(Mono.fromSupplier(() -> {
            behind.accept(from == null ? 0 : Math.max(0, totalBytes - (cuts.size() + 1) * bytesPerCut));
            return new IdRange(
                    from,
                    cuts.stream()
                            .skip(Math.max(1, sliceBytes / bytesPerCut) - 1)
                            .findFirst()
                            .orElse(null));
        }));
    }

    private Mono<Void> sample() {
        int wanted = (int) Math.min(MAX_CUTS, CUTS_PER_SLICE * (1 + totalBytes / sliceBytes));
        return cluster.servers()
                .query(IdRange.sample(name, wanted, IdRange.ALL).withoutTimeout())
                .zipWhen(all -> from == null
                        ? Mono.just(all)
                        : cluster.servers()
                                .query(IdRange.sample(name, wanted, new IdRange(from, null))
                                        .withoutTimeout()))
                .doOnNext(samples -> {
                    bytesPerCut = Math.max(1, totalBytes / (1 + samples.getT1().size()));
                    cuts.clear();
                    // The first may be the very start of the range.
                    samples.getT2().stream().skip(from == null ? 0 : 1).forEach(cuts::add);
                })
                .then();
    }

    private void pass(IdRange slice, Duration took) {
        setbacks = 0;
        from = slice.max();
        ended = from == null;
        while (!cuts.isEmpty() && !cuts.remove().equals(from)) {
            // Those before the slice's end are behind it too.
        }
        if (took.compareTo(QUICK) < 0) {
            sliceBytes = Math.min(largest, 2 * sliceBytes);
        } else if (took.compareTo(SLOW) > 0) {
            sliceBytes = Math.max(1, sliceBytes / 2);
        }
    }

    private boolean shrinkAfter(Throwable error) {
        Throwable cause = error.getCause();
        if (!(error instanceof TooLong
                || (cause != null
                        && ServerError.is(ServerError.SNAPSHOT_TOO_OLD).test(cause)))) {
            return false;
        }
        if (++setbacks > MAX_SETBACKS) {
            throw new TooLong();
        }
        sliceBytes = Math.max(1, Math.min(sliceBytes, totalBytes) / 4);
        bytesPerCut = 0;
        return true;
    }
}
