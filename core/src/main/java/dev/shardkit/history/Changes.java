package dev.shardkit.history;

import dev.shardkit.changes.Times;
import dev.shardkit.repository.Repository;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Stop;
import dev.shardkit.support.Words;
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
                            List<Timeline> lines = within(request, Timeline.of(repository, found.all()));
                            lines.forEach(
                                    line -> listener.notice("Searching what was recorded of " + span(line) + "."));
                            listener.phase("Reading changes", 0);
                            return Flux.fromIterable(lines)
                                    .concatMap(
                                            line -> Flux.concat(Removals.in(line, request), Bursts.in(line, request)))
                                    .distinct()
                                    .collectSortedList(Comparator.comparing(Incident::time));
                        }))));
    }

    /** Finding nothing where nothing was recorded would pass for "nothing happened". */
    private static List<Timeline> within(ChangesRequest request, List<Timeline> all) {
        List<Timeline> lines = all.stream()
                .filter(line -> Times.before(request.since().time(), line.until())
                        && !Times.before(request.until().time(), line.first().from()))
                .toList();
        if (lines.isEmpty()) {
            throw new ShardkitException("No changes were recorded in that time. There are recordings of "
                    + Words.some(all.stream().map(Changes::span).toList()) + ".");
        }
        return lines;
    }

    private static String span(Timeline line) {
        return line.first().selection() + " from " + Times.instant(line.first().from()) + " to "
                + Times.instant(line.until());
    }
}
