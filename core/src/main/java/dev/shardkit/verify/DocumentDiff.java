package dev.shardkit.verify;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Buckets;
import dev.shardkit.bson.Order;
import dev.shardkit.bson.Tally;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.transfer.Scan;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Collectors;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Names some of the documents in which a collection differs from its backup, in bounded memory: one pass finds buckets of
 * {@code _id}s whose digests differ, and a second lists what a few of those hold.
 */
final class DocumentDiff {

    private static final int EXAMPLES = 5;

    private final Flux<Batch> backup;
    private final Scan scan;
    private final SourceCollection collection;

    private record Seen(Value id, long hash) {}

    DocumentDiff(Flux<Batch> backup, Scan scan, SourceCollection collection) {
        this.backup = backup;
        this.scan = scan;
        this.collection = collection;
    }

    Mono<List<String>> examples() {
        return Mono.zip(sums(backup), balance()).flatMap(sums -> {
            Set<Integer> odd = sums.getT1()
                    .differences(sums.getT2())
                    .limit(EXAMPLES)
                    .boxed()
                    .collect(Collectors.toSet());
            return Mono.zip(
                    within(odd, backup),
                    ranges(batches -> within(odd, batches)),
                    (wanted, found) -> describe(
                            new HashSet<>(wanted),
                            found.stream().flatMap(List::stream).collect(Collectors.toSet())));
        });
    }

    private Mono<Buckets> balance() {
        Buckets all = new Buckets();
        return ranges(batches -> sums(batches).doOnNext(all::addAll).then()).thenReturn(all);
    }

    /** For a capped collection, which is read as one range. */
    Mono<Boolean> sameOrder() {
        return Mono.zip(
                sequence(backup),
                ranges(DocumentDiff::sequence),
                (wanted, found) -> found.stream().mapToLong(Long::longValue).sum() == wanted);
    }

    private <R> Mono<List<R>> ranges(Function<Flux<Batch>, Mono<R>> sink) {
        return scan.read(List.of(collection), (same, batches) -> sink.apply(batches))
                .map(scanned -> scanned.get(0).ranges());
    }

    private static Mono<Long> sequence(Flux<Batch> batches) {
        return batches.collect(
                        AtomicLong::new,
                        (hash, batch) -> batch.forEach(document -> hash.setPlain(
                                Long.rotateLeft(hash.getPlain() * 0x9E3779B97F4A7C15L, 29) + Tally.hash(document))))
                .map(AtomicLong::get);
    }

    private static Mono<Buckets> sums(Flux<Batch> batches) {
        return batches.collect(Buckets::new, (sums, batch) -> batch.forEach(sums::add));
    }

    private static Mono<List<Seen>> within(Set<Integer> buckets, Flux<Batch> batches) {
        return batches.collect(
                ArrayList::new,
                (seen, batch) -> batch.forEach(document -> {
                    if (buckets.contains(Buckets.of(document))) {
                        seen.add(new Seen(document.id().detach(), Tally.hash(document)));
                    }
                }));
    }

    private static List<String> describe(Set<Seen> wanted, Set<Seen> found) {
        Map<Value, String> verdicts = new HashMap<>();
        wanted.stream().filter(seen -> !found.contains(seen)).forEach(seen -> verdicts.put(seen.id(), "is missing"));
        found.stream()
                .filter(seen -> !wanted.contains(seen))
                .forEach(seen -> verdicts.merge(seen.id(), "is not in the backup", (a, b) -> "has changed"));
        return verdicts.entrySet().stream()
                .sorted(Map.Entry.comparingByKey(Order::compare))
                .limit(EXAMPLES)
                .map(verdict -> "_id " + verdict.getKey() + " " + verdict.getValue())
                .toList();
    }
}
