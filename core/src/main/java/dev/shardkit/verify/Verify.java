package dev.shardkit.verify;

import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Connection;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.Sequel;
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

        Failed(VerifyResult result) {
            super((result.compared() ? "The deployment differs from backup " : "Damage in backup ")
                    + result.backup().id() + ":\n  " + String.join("\n  ", result.problems()));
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

    private Verify(VerifyRequest request, JobListener listener, Stop stop, Repository repository) {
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
                        repository -> repository
                                .open(request.backup())
                                .flatMap(new Verify(request, listener, stop, repository)::check)));
    }

    /** Working out a collection's layers reads all its files, but stops at the first that is damaged. */
    private Mono<VerifyResult> check(StoredBackup backup) {
        List<StoredCollection> selected = request.mapping().select(backup);
        Mono<State> opening = State.open(repository, backup, selected, Sequel.NONE, listener)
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
        VerifyResult result = new VerifyResult(backup.manifest(), selected.size(), tally, compared, problems);
        if (!problems.isEmpty()) {
            throw new Failed(result);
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
                .collectSortedList();
    }
}
