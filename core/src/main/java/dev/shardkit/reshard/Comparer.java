package dev.shardkit.reshard;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Buckets;
import dev.shardkit.bson.Tally;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Selection;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.changes.Follower;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import dev.shardkit.transfer.IdRange;
import dev.shardkit.transfer.Scan;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import reactor.core.publisher.Mono;

/**
 * Proves the copy equal to the source while both are being written. Each slice of both is read at one snapshot, leaving
 * out only the keys whose double-write is under way then: those are written anew from the source in any case.
 */
final class Comparer {
    private static final int TRIES = 3;

    /** With more documents than this under suspicion, copying the slice again is cheaper than naming them. */
    private static final int MAX_SUSPECTS = 100_000;

    private final Job job;
    private final Mirror mirror;
    private final Reader reader;
    private final Backfill backfill;
    private final JobListener listener;

    /** @param differing none if there are too many to name */
    private record Verdict(long documents, Optional<Set<Value>> differing) {
        boolean equal() {
            return differing.filter(Set::isEmpty).isPresent();
        }

        String describe() {
            return differing.map(ids -> "at _id " + Words.some(ids)).orElse("in many documents");
        }
    }

    private static final class Side {
        final Buckets sums = new Buckets();
        long documents;
    }

    Comparer(Job job, Mirror mirror, Reader reader, Backfill backfill, JobListener listener) {
        this.job = job;
        this.mirror = mirror;
        this.reader = reader;
        this.backfill = backfill;
        this.listener = listener;
    }

    /** Gives the number of documents. */
    Mono<Long> run(Slices slices) {
        AtomicLong documents = new AtomicLong();

        return slices.each(
                        null,
                        (slice, again) ->
                                prove(slice, 1).doOnNext(documents::addAndGet).then())
                .then(Mono.fromSupplier(documents::get));
    }

    private Mono<Long> prove(IdRange slice, int attempt) {
        return mirror.pace()
                .mayWork()
                .then(mirror.pace().caughtUp())
                .then(compare(slice))
                .flatMap(verdict -> {
                    if (verdict.equal()) {
                        return Mono.just(verdict.documents());
                    }
                    if (attempt == TRIES) {
                        return Mono.error(new ShardkitException(
                                "The copy of " + job.name() + " still differs from it " + verdict.describe()
                                        + " after being written again, so it is not swapped in. Check that nothing else writes to "
                                        + mirror.shadow().name() + ", then run the command again."));
                    }
                    listener.notice(
                            "The copy differs from " + job.name() + " " + verdict.describe() + ". Copying that again.");
                    return verdict.differing()
                            .map(ids -> Mono.<Void>fromRunnable(
                                    () -> mirror.follower().keys().markAgain(ids)))
                            .orElseGet(() -> backfill.redo(slice))
                            .then(prove(slice, attempt + 1));
                });
    }

    private Mono<Verdict> compare(IdRange slice) {
        Follower follower = mirror.follower();
        return Mono.using(
                follower.keys()::watch,
                window -> reader.scan(
                        () -> Selection.exactly(job.name(), mirror.shadow().name()),
                        scan -> follower.heardAll()
                                .then(Mono.defer(
                                        () -> compare(scan, slice, window.keys().orElseThrow(Slices.TooLong::new))))));
    }

    private Mono<Verdict> compare(Scan scan, IdRange slice, Set<Value> moving) {
        SourceCollection source = ShadowDefinition.source(scan.catalog(), job);
        SourceCollection copy = ShadowDefinition.copy(scan.catalog(), mirror.shadow());
        Predicate<Value> still = document -> !moving.contains(document.id());
        return Mono.zip(sum(scan, source, slice, still), sum(scan, copy, slice, still))
                .flatMap(sides -> {
                    long documents = sides.getT1().documents;
                    Set<Integer> odd = sides.getT1()
                            .sums
                            .differences(sides.getT2().sums)
                            .boxed()
                            .collect(Collectors.toSet());
                    if (odd.isEmpty()
                            || odd.size() * (1 + (documents + sides.getT2().documents) / Buckets.COUNT)
                                    > MAX_SUSPECTS) {
                        return Mono.just(
                                new Verdict(documents, odd.isEmpty() ? Optional.of(Set.of()) : Optional.empty()));
                    }
                    Predicate<Value> suspect = still.and(document -> odd.contains(Buckets.of(document)));
                    return Mono.zip(
                            hashes(scan, source, slice, suspect),
                            hashes(scan, copy, slice, suspect),
                            (ours, theirs) -> new Verdict(
                                    documents,
                                    Optional.of(Stream.concat(ours.keySet().stream(), theirs.keySet().stream())
                                            .filter(id -> !Objects.equals(ours.get(id), theirs.get(id)))
                                            .collect(Collectors.toSet()))));
                });
    }

    private Mono<Side> sum(Scan scan, SourceCollection collection, IdRange slice, Predicate<Value> counts) {
        Side all = new Side();
        return scan.read(
                        List.of(collection),
                        slice,
                        (same, batches) -> reader.paced(batches)
                                .collect(Side::new, (side, batch) -> {
                                    side.documents += batch.count();
                                    each(batch, counts, side.sums::add);
                                })
                                .doOnNext(side -> all.sums.addAll(side.sums))
                                .map(side -> side.documents))
                .map(scanned -> {
                    all.documents = scanned.get(0).ranges().stream()
                            .mapToLong(Long::longValue)
                            .sum();
                    return all;
                });
    }

    /** Two shards can hold the same {@code _id}, so each has the sum of its documents' hashes. */
    private Mono<Map<Value, Long>> hashes(
            Scan scan, SourceCollection collection, IdRange slice, Predicate<Value> counts) {
        return scan.read(
                        List.of(collection),
                        slice,
                        (same, batches) -> reader.paced(batches)
                                .collect(
                                        HashMap<Value, Long>::new,
                                        (seen, batch) -> each(
                                                batch,
                                                counts,
                                                document -> seen.merge(
                                                        document.id().detach(), Tally.hash(document), Long::sum))))
                .map(scanned -> scanned.get(0).ranges().stream()
                        .flatMap(seen -> seen.entrySet().stream())
                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, Long::sum)));
    }

    private static void each(Batch batch, Predicate<Value> counts, Consumer<Value> action) {
        batch.forEach(document -> {
            if (counts.test(document)) {
                action.accept(document);
            }
        });
        batch.recycle();
    }
}
