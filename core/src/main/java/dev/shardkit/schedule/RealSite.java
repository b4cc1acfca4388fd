package dev.shardkit.schedule;

import static java.util.Objects.requireNonNull;

import dev.shardkit.backup.Backup;
import dev.shardkit.backup.BackupRequest;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.follow.Follow;
import dev.shardkit.follow.FollowRequest;
import dev.shardkit.history.History;
import dev.shardkit.prune.Prune;
import dev.shardkit.prune.PruneRequest;
import dev.shardkit.repository.Listing;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.ScheduleStore;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.Words;
import java.time.Duration;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Calls the jobs that the other commands call. */
final class RealSite implements Site {
    private static final Duration RELIST = Duration.ofMinutes(30);

    private final ScheduleRequest request;
    private final BackupRequest backup;
    private volatile boolean seen;
    private volatile @Nullable Listed listed;

    private record Listed(Set<String> ids, long nanos, Listing listing) {}

    RealSite(ScheduleRequest request) {
        this.request = request;
        this.backup = request.backup();
    }

    @Override
    public Mono<String> identify() {
        return Cluster.using(backup.source(), Cluster::id);
    }

    @Override
    public <T> Mono<T> open(Function<ScheduleStore, Mono<T>> work) {
        return using(repository -> work.apply(repository.schedules()));
    }

    /** A repository that has gone, as with a disk that is no longer mounted, is an error and is not made anew. */
    private <T> Mono<T> using(Function<Repository, Mono<T>> work) {
        return Mono.defer(() -> seen
                ? Repository.using(backup.repository(), work)
                : Repository.creating(backup.repository(), repository -> {
                    seen = true;
                    return work.apply(repository);
                }));
    }

    @Override
    public Mono<Survey> survey(String deployment) {
        return using(repository -> History.read(repository, listing(repository))
                .flatMap(history -> Survey.of(history, deployment, backup.selection())));
    }

    /** A listing reads every manifest, which is too much to ask of a store each minute. */
    private Mono<Listing> listing(Repository repository) {
        return repository.committedIds().flatMap(ids -> {
            Listed last = listed;
            long now = System.nanoTime();
            return last != null
                            && last.ids().equals(ids)
                            && last.listing().unreadable().isEmpty()
                            && now - last.nanos() < RELIST.toNanos()
                    ? Mono.just(last.listing())
                    : repository.list().doOnNext(listing -> listed = new Listed(ids, now, listing));
        });
    }

    @Override
    public Mono<Outcome> run(Task task, JobListener listener) {
        return switch (task) {
            case FULL, INCREMENTAL ->
                Backup.run(backup.withIncremental(task == Task.INCREMENTAL), listener)
                        .map(RealSite::outcome);
            case PRUNE ->
                Prune.run(PruneRequest.of(backup.repository(), requireNonNull(request.retention())), listener)
                        .map(result -> new Outcome(
                                task,
                                0,
                                "Removed " + Words.count(result.removed().size(), "backup") + " and freed "
                                        + Words.size(result.freedBytes()) + "."));
            case FOLLOW -> throw new IllegalArgumentException("Follow is not a run.");
        };
    }

    private static Outcome outcome(Manifest made) {
        return new Outcome(
                made.chain().parent() == null ? Task.FULL : Task.INCREMENTAL,
                made.storedBytes(),
                "Backup " + made.id() + " stored " + Words.size(made.storedBytes()) + ".");
    }

    @Override
    public Mono<Void> follow(JobListener listener, Mono<?> stop) {
        return Follow.run(new FollowRequest(backup.source(), backup.repository(), backup.selection()), listener, stop)
                .then();
    }
}
