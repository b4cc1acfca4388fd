package dev.shardkit.transfer;

import com.mongodb.MongoTimeoutException;
import dev.shardkit.bson.Batch;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Node;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reads one share, range by range. A range that fails is read again. Only if its server is gone, and its record numbers with it, is the share. */
record ShareReader<R>(
        Share share, Intake intake, Fallback fallback, Selection selection, Bookmarks<R> bookmarks, Scan.Sink<R> sink) {
    Mono<List<R>> read(IdRange ids, long rangeBytes) {
        return Mono.defer(() -> bookmarks
                        .of(share)
                        .flatMap(Bookmarks.Plan::process)
                        .map(share::pick)
                        .orElseGet(share::pick))
                .flatMap(node -> Mono.zip(plan(node, ids, rangeBytes), filters(share, node))
                        .flatMap(planned -> Flux.range(
                                        0, planned.getT1().ranges().size())
                                .filter(index -> bookmarks.wants(share, index))
                                .flatMapSequential(
                                        index -> once(planned.getT1(), index, node, planned.getT2()), intake.parallel())
                                .collectList()))
                .retryWhen(Faults.retry(5, error -> Faults.passing(error) || error instanceof Range.Shifted)
                        .doBeforeRetry(signal -> bookmarks.forget(share)));
    }

    Mono<Void> plan(long rangeBytes) {
        return share.pick()
                .flatMap(node -> plan(node, IdRange.ALL, rangeBytes))
                .retryWhen(Faults.retry())
                .then();
    }

    private Mono<Bookmarks.Plan<R>> plan(Node node, IdRange ids, long rangeBytes) {
        return Mono.justOrEmpty(bookmarks.of(share))
                .switchIfEmpty(fallback.attempt(share, now -> new RangePlanner(now, node, rangeBytes).plan(ids))
                        .map(ranges -> bookmarks.begin(share, ranges)));
    }

    private Mono<R> once(Bookmarks.Plan<R> plan, int index, Node planned, Supplier<UnaryOperator<Batch>> filters) {
        return Mono.justOrEmpty(Optional.ofNullable(plan.done().get(index)))
                .switchIfEmpty(read(plan.ranges().get(index), planned, filters)
                        .singleOptional()
                        .doOnNext(result -> plan.done().put(index, result)))
                .flatMap(Mono::justOrEmpty);
    }

    private Mono<R> read(Range range, Node planned, Supplier<UnaryOperator<Batch>> atSnapshot) {
        Function<Node, Mono<R>> attempt = node -> fallback.attempt(
                share,
                now -> (now.live() ? filters(now, node) : Mono.just(atSnapshot))
                        .flatMap(filters -> intake.take(
                                now,
                                range.read(now, node, intake.batchBytes()),
                                filters.get(),
                                batches -> sink.accept(share.collection(), batches))));
        return range.nodeBound()
                ? attempt.apply(planned).retryWhen(Faults.retry(6, ShareReader::worthSameNode))
                : share.pick()
                        .flatMap(attempt)
                        .retryWhen(Faults.retry())
                        .onErrorMap(Faults::passing, ShareReader::giveUp);
    }

    private Mono<Supplier<UnaryOperator<Batch>>> filters(Share now, Node node) {
        return now.collection().definition().kind() == Kind.ACCOUNTS
                ? Mono.just(() -> batch -> batch.retain(selection::coversAccount))
                : Orphans.filters(now, node);
    }

    private static boolean worthSameNode(Throwable error) {
        return Faults.passing(error) && !(error instanceof MongoTimeoutException || error instanceof TimeoutException);
    }

    /** Every server has had its tries at this range, so planning the share again would only multiply them. */
    private static Throwable giveUp(Throwable error) {
        return new ShardkitException(Words.message(Faults.explain(error)), error);
    }
}
