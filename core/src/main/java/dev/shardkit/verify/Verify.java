package dev.shardkit.verify;

import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.changes.Times;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Connection;
import dev.shardkit.history.PointInTime;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.State;
import dev.shardkit.repository.StoredBackup;
import dev.shardkit.repository.StoredCollection;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Stop;
import java.util.List;
import java.util.function.Function;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reads every byte of a backup and checks it; and, on request, proves a deployment equal to it. */
public final class Verify {
    private static final int PARALLEL_SEGMENTS =
            Math.min(4, Runtime.getRuntime().availableProcessors() + 1);

    /** The backup is damaged, or the deployment differs from it. */
    public static final class Failed extends ShardkitException {
        private final VerifyResult result;

        Failed(VerifyResult result, boolean changes) {
            super((result.compared() ? "The deployment differs from backup " : "Damage in backup ")
                    + result.backup().id() + (result.time() == null ? "" : " at " + Times.describe(result.time()))
                    + (changes ? " or the recorded changes" : "") + ":\n  " + String.join("\n  ", result.problems()));
            this.result = result;
        }

        public VerifyResult result() {
            return result;
        }
    }

    private final VerifyRequest request;
    private final JobListener listener;
    private final Stop stop;
    private final Repository repository;
    private final PointInTime point;

    private Verify(VerifyRequest request, JobListener listener, Stop stop, Repository repository, PointInTime point) {
        this.point = point;
        this.request = request;
        this.listener = listener;
        this.stop = stop;
        this.repository = repository;
    }

    /** Completes only if all is well, and otherwise fails with {@link Failed}. */
    public static Mono<VerifyResult> run(VerifyRequest request, JobListener listener) {
        return Stop.job(
                listener,
                stop -> Repository.using(
                        request.repository(),
                        repository -> stop.guard(PointInTime.find(
                                        repository,
                                        request.backup(),
                                        request.at(),
                                        request.mapping().selection()))
                                .flatMap(point -> new Verify(request, listener, stop, repository, point).check())));
    }

    /** Working out a collection's layers reads all its files, but stops at the first that is damaged. */
    private Mono<VerifyResult> check() {
        StoredBackup backup = point.backup();
        List<StoredCollection> selected = request.mapping().select(backup);
        Mono<State> opening = point.open(selected, listener)
                .onErrorResume(
                        ShardkitException.class,
                        error -> damage(backup, selected)
                                .map(problems -> judge(backup, false, problems))
                                .then(Mono.error(error)));
        return State.using(stop.guard(opening), state -> {
            Mono<VerifyResult> files = stop.guard(damage(
                            backup,
                            selected.stream()
                                    .filter(stored -> !stored.layered())
                                    .toList()))
                    .map(problems -> judge(state.backup(), false, problems));
            Connection against = request.against();
            return against == null
                    ? files
                    : files.then(Cluster.using(
                            against,
                            cluster -> stop.guard(
                                            new Comparison(repository, state, cluster, request, listener).differences())
                                    .map(problems -> judge(state.backup(), true, problems))));
        });
    }

    private VerifyResult judge(StoredBackup backup, boolean compared, List<String> problems) {
        List<StoredCollection> selected = request.mapping().select(backup);
        Tally tally = selected.stream().map(StoredCollection::tally).reduce(Tally.EMPTY, Tally::plus);
        VerifyResult result =
                new VerifyResult(backup.manifest(), point.time(), selected.size(), tally, compared, problems);
        if (!problems.isEmpty()) {
            throw new Failed(result, request.changes() && !compared);
        }
        return result;
    }

    private Mono<List<String>> damage(StoredBackup backup, List<StoredCollection> selected) {
        listener.phase(
                "Checking the backup",
                selected.stream()
                        .flatMap(stored -> stored.segments().stream())
                        .mapToLong(segment -> segment.tally().bytes())
                        .sum());
        return Flux.fromIterable(selected)
                .concatWithValues(backup.accounts(Namespace.ROLES), backup.accounts(Namespace.USERS))
                .flatMapIterable(stored -> stored.segments().stream()
                        .map(segment -> repository
                                .read(segment)
                                .doOnNext(batch -> listener.advance(batch.length()))
                                .then(Mono.<String>empty())
                                .onErrorResume(
                                        ShardkitException.class,
                                        error -> Mono.just(stored.name() + ": " + error.getMessage())))
                        .toList())
                .flatMap(Function.identity(), PARALLEL_SEGMENTS)
                .sort()
                .concatWith(
                        request.changes()
                                ? RecordingCheck.damage(repository, listener).flatMapIterable(Function.identity())
                                : Flux.empty())
                .collectList();
    }
}
