package dev.shardkit.repository;

import static dev.shardkit.bson.Bytes.int32;
import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Tally;
import dev.shardkit.spi.Storage;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BSONException;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Writes and reads objects that are a run of BSON documents in frames. Segments, manifests and locks all are. */
final class DocumentStore {
    /** Frames of one object that are compressed at once, so that even a single stream uses several cores. */
    private static final int FRAMES_AT_ONCE = Math.min(4, Runtime.getRuntime().availableProcessors());

    private static final int PARALLEL_CHECKS = 16;

    private final Storage storage;

    /** The bytes for one frame. */
    private record Slice(Batch batch, int at, int length) {}

    private record Encoded(Slice slice, ByteBuffer frame) {
        /** Frames are handed on in order, so with a batch's last one all of them are done with its bytes. */
        ByteBuffer handOn() {
            if (slice.at() + slice.length() == slice.batch().length()) {
                slice.batch().recycle();
            }
            return frame;
        }
    }

    DocumentStore(Storage storage) {
        this.storage = storage;
    }

    /** Uses the batches up. */
    Mono<Segment> write(String name, Flux<Batch> batches) {
        return Mono.defer(() -> {
            AtomicReference<Tally> tally = new AtomicReference<>(Tally.EMPTY);
            AtomicLong size = new AtomicLong();
            AtomicInteger largest = new AtomicInteger();
            Flux<ByteBuffer> frames = batches.doOnNext(batch -> {
                        tally.accumulateAndGet(Tally.of(batch), Tally::plus);
                        largest.accumulateAndGet(batch.largest(), Math::max);
                    })
                    .concatMap(batch -> Flux.fromIterable(slices(batch)), 0)
                    .index()
                    .flatMapSequential(
                            numbered ->
                                    encode(numbered.getT2(), numbered.getT1().intValue()),
                            FRAMES_AT_ONCE,
                            1)
                    .map(Encoded::handOn)
                    .doOnNext(frame -> size.addAndGet(frame.remaining()));
            return storage.write(name, frames)
                    .then(Mono.fromSupplier(
                            () -> new Segment(name, size.get(), largest.get(), requireNonNull(tally.get()))));
        });
    }

    Mono<Segment> write(String name, List<? extends BsonDocument> documents) {
        return write(name, Flux.defer(() -> Flux.just(Batch.of(documents))));
    }

    /** Under a new name in a backup's folder; or not at all, if there are no batches. */
    Mono<Segment> writeSegment(String backup, Flux<Batch> batches) {
        return batches.switchOnFirst((first, all) -> first.isOnComplete()
                        ? Mono.empty()
                        : write(Layout.data(backup) + "/" + Words.randomHex(16), all))
                .singleOrEmpty();
    }

    /** A segment's documents. Each frame is checked before it is handed on, and the whole when it ends. */
    Flux<Batch> read(Segment segment) {
        return Flux.defer(() -> {
            AtomicReference<Tally> tally = new AtomicReference<>(Tally.EMPTY);
            return read(segment.name())
                    .doOnNext(batch -> tally.accumulateAndGet(Tally.of(batch), Tally::plus))
                    .concatWith(Mono.fromRunnable(() -> {
                        Tally found = requireNonNull(tally.get());
                        if (found.documents() != segment.tally().documents()) {
                            throw damaged(
                                    segment.name(),
                                    "it holds " + Words.count(found.documents(), "document") + " of "
                                            + segment.tally().documents());
                        }
                        if (!found.equals(segment.tally())) {
                            throw damaged(segment.name(), "its documents are not the ones that were written");
                        }
                    }));
        });
    }

    /** Fails, naming one, unless all these segments are there at their full length. */
    Mono<Void> requirePresent(Stream<Segment> segments) {
        return Flux.fromIterable(segments.toList())
                .flatMap(
                        segment -> storage.size(segment.name())
                                .filter(size -> size != segment.size())
                                .flatMap(size -> Mono.error(new ShardkitException(storage.locate(segment.name())
                                        + " has " + Words.count(size, "byte") + " of " + segment.size() + "."))),
                        PARALLEL_CHECKS)
                .then();
    }

    /** An object that is a single document. */
    <T> Mono<T> readOne(String name, Function<RawBsonDocument, T> parse) {
        return parsed(name, read(name), documents -> {
            if (documents.size() != 1) {
                throw new Damage("it holds " + Words.count(documents.size(), "document") + " instead of one");
            }
            return parse.apply(documents.get(0));
        });
    }

    <T> Mono<T> readAll(String name, Function<List<RawBsonDocument>, T> parse) {
        return parsed(name, read(name), parse);
    }

    <T> Mono<T> readAll(Segment segment, Function<List<RawBsonDocument>, T> parse) {
        return parsed(segment.name(), read(segment), parse);
    }

    private <T> Mono<T> parsed(String name, Flux<Batch> batches, Function<List<RawBsonDocument>, T> parse) {
        return batches.concatMapIterable(Batch::documents, 1)
                .collectList()
                .map(parse)
                .onErrorMap(
                        e -> e instanceof Damage || e instanceof BSONException, e -> damaged(name, Words.reason(e)));
    }

    private Flux<Batch> read(String name) {
        return Flux.defer(() -> {
                    FrameSplitter splitter = new FrameSplitter();
                    DocumentJoiner joiner = new DocumentJoiner();
                    return storage.read(name)
                            .concatMapIterable(splitter::accept, 1)
                            .index()
                            .concatMap(
                                    frame -> onCpu(() -> Frames.decode(
                                                    frame.getT2(), frame.getT1().intValue()))
                                            .mapNotNull(joiner::accept),
                                    0)
                            .concatWith(Mono.fromRunnable(() -> {
                                splitter.end();
                                joiner.end();
                            }));
                })
                .onErrorMap(Damage.class, damage -> damaged(name, Words.reason(damage)));
    }

    private ShardkitException damaged(String name, String what) {
        return new Damage(what).in(storage.locate(name));
    }

    private static Mono<Encoded> encode(Slice slice, int number) {
        return onCpu(() -> new Encoded(
                slice, ByteBuffer.wrap(Frames.encode(slice.batch().bytes(), slice.at(), slice.length(), number))));
    }

    private static <T> Mono<T> onCpu(Callable<T> work) {
        return Mono.fromCallable(work).subscribeOn(Schedulers.parallel());
    }

    /** Runs of whole documents that fit a frame; a larger document gets frames of its own. */
    private static List<Slice> slices(Batch batch) {
        List<Slice> slices = new ArrayList<>();
        int start = 0;
        while (start < batch.length()) {
            int end = start + int32(batch.bytes(), start);
            while (end < batch.length() && end + int32(batch.bytes(), end) - start <= Frames.MAX_RAW) {
                end += int32(batch.bytes(), end);
            }
            for (int at = start; at < end; at += Frames.MAX_RAW) {
                slices.add(new Slice(batch, at, Math.min(Frames.MAX_RAW, end - at)));
            }
            start = end;
        }
        return slices;
    }
}
