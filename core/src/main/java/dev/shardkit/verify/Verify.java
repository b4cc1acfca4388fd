package dev.shardkit.verify;

import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Connection;
import dev.shardkit.repository.Repository;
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

    private Verify() {}

    /** Completes only if all is well, and otherwise fails with {@link Failed}. */
    public static Mono<VerifyResult> run(VerifyRequest request, JobListener listener) {
        return Stop.job(
                listener,
                stop -> Repository.using(
                        request.repository(),
                        repository -> repository.open(request.backup()).flatMap(backup -> {
                            List<StoredCollection> selected = request.mapping().select(backup);
                            Tally tally = selected.stream()
                                    .map(StoredCollection::tally)
                                    .reduce(Tally.EMPTY, Tally::plus);
                            Function<Boolean, Function<List<String>, VerifyResult>> judge = compared -> problems -> {
                                VerifyResult result =
                                        new VerifyResult(backup.manifest(), selected.size(), tally, compared, problems);
                                if (!problems.isEmpty()) {
                                    throw new Failed(result);
                                }
                                return result;
                            };
                            listener.phase("Checking the backup", tally.bytes());
                            Mono<VerifyResult> files = stop.guard(damage(repository, backup, selected, listener))
                                    .map(judge.apply(false));
                            Connection against = request.against();
                            return against == null
                                    ? files
                                    : files.then(Cluster.using(
                                            against,
                                            cluster -> stop.guard(new Comparison(
                                                                    repository, backup, cluster, request, listener)
                                                            .differences())
                                                    .map(judge.apply(true))));
                        })));
    }

    private static Mono<List<String>> damage(
            Repository repository, StoredBackup backup, List<StoredCollection> selected, JobListener listener) {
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
