package dev.shardkit.history;

import dev.shardkit.repository.Repository;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Stop;
import java.util.Comparator;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Finds the drops, renames and bursts of deletes among the recorded changes. */
public final class Changes {
    private Changes() {}

    /** Oldest first. */
    public static Mono<List<Incident>> run(ChangesRequest request, JobListener listener) {
        return Stop.job(
                listener,
                stop -> Repository.using(
                        request.repository(),
                        repository -> stop.guard(repository.recordings().held().flatMap(found -> {
                            found.unreadable()
                                    .values()
                                    .forEach(why -> listener.notice("Some changes are left out. " + why));
                            if (found.all().isEmpty()) {
                                throw new ShardkitException(repository
                                        + " holds no recorded changes. To record them, run shardkit follow.");
                            }
                            listener.phase("Reading changes", 0);
                            return Flux.fromIterable(Timeline.of(repository, found.all()))
                                    .concatMap(
                                            line -> Flux.concat(Removals.in(line, request), Bursts.in(line, request)))
                                    .distinct()
                                    .collectSortedList(Comparator.comparing(Incident::time));
                        }))));
    }
}
