package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Transaction;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Waits;
import dev.shardkit.support.Words;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * One process's hold on a job. Every write to the journal is conditional on it. It only spares work: what keeps a
 * process that has lost it from doing harm is that the copy has been renamed.
 */
final class Lease {
    private static final Duration BEAT = Duration.ofMillis(500);

    private final JobStore store;
    private final BsonBinary home;
    private final String token;
    private final Sinks.Many<Job> beats = Sinks.many().multicast().directBestEffort();
    private final Sinks.Empty<Void> lost = Sinks.empty();
    private volatile Job written;
    private volatile Job heard;
    private volatile Supplier<BsonDocument> report = Documents::doc;
    private volatile boolean ending;

    /** Another process has taken the job, because this one was silent for too long. */
    static final class Lost extends ShardkitException {
        Lost() {
            super("Another process took the job over while this one was not responding.");
        }
    }

    Lease(JobStore store, BsonBinary home, String token, Job job) {
        this.store = store;
        this.home = home;
        this.token = token;
        this.written = job;
        this.heard = job;
    }

    /** The job as this process last wrote it. */
    Job job() {
        return written;
    }

    /** The job at the last renewal, for what operators have asked since. */
    Job orders() {
        return heard;
    }

    /** Completes at the first renewal at which the job passes the test. */
    Mono<Job> awaitOrder(Predicate<Job> given) {
        return beats().filter(given).next();
    }

    String token() {
        return token;
    }

    /** The job at each renewal. */
    Flux<Job> beats() {
        return beats.asFlux();
    }

    /** Sets the fields that go with each renewal, and with giving the lease up. */
    void reporting(Supplier<BsonDocument> report) {
        this.report = report;
    }

    /** Renews the lease while the work runs, and gives it up afterwards, noting any failure for {@code status}. */
    <T> Mono<T> holding(Mono<T> work) {
        Mono<T> renewals = Waits.forever(renew().timeout(BEAT.multipliedBy(6)).onErrorComplete(), BEAT);
        return Mono.firstWithSignal(work, renewals, lost.asMono().then(Mono.<T>error(Lost::new)))
                .onErrorResume(error -> release(
                                doc(Job.ERROR, Words.message(Faults.explain(error))), "owner", Job.CUTOVER)
                        .then(Mono.error(error)))
                .singleOptional()
                .delayUntil(result -> release(doc(), "owner"))
                .flatMap(Mono::justOrEmpty);
    }

    /** Writes to the journal, on a majority. */
    Mono<Void> record(BsonDocument fields, String... removed) {
        return store.update(mine(), change(fields, removed))
                .switchIfEmpty(Mono.error(Lost::new))
                .doOnNext(job -> {
                    written = job;
                    heard = job;
                })
                .then();
    }

    /**
     * Raises a counter in the journal as part of a transaction, which so commits only under the lease. Gives false if the
     * counter was there already.
     */
    Mono<Boolean> advance(Transaction transaction, String counter, long value) {
        BsonDocument behind = mine().append(counter, doc("$not", doc("$gte", value)));
        return store.update(transaction, mine(), change(doc()))
                .flatMap(held ->
                        held ? store.update(transaction, behind, change(doc(counter, value))) : Mono.error(new Lost()));
    }

    /** Removes the job from the cluster. */
    Mono<Void> end() {
        return record(doc()).doOnSuccess(held -> ending = true).then(store.drop(home));
    }

    private Mono<Void> renew() {
        return Mono.defer(() -> store.touch(mine(), change(report.get())))
                .doOnSuccess(job -> {
                    if (job != null) {
                        heard = job;
                        beats.tryEmitNext(job);
                    } else if (!ending) {
                        lost.tryEmitEmpty();
                    }
                })
                .then();
    }

    /** A lease that cannot be given up runs out. */
    private Mono<Void> release(BsonDocument fields, String... removed) {
        return Mono.defer(() -> {
                    BsonDocument last = report.get();
                    last.putAll(fields);
                    return store.touch(mine(), change(last, removed));
                })
                .timeout(Duration.ofSeconds(5))
                .onErrorComplete()
                .then();
    }

    private BsonDocument mine() {
        return doc("owner.token", token);
    }

    private static BsonDocument change(BsonDocument fields, String... removed) {
        BsonDocument unset = doc();
        Arrays.stream(removed).forEach(field -> unset.putAll(doc(field, true)));
        return doc("$set", fields, "$unset", unset, "$currentDate", doc("beat", true));
    }
}
