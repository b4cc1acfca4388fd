package dev.shardkit.verify;

import static java.util.Objects.requireNonNull;

import dev.shardkit.changes.Times;
import dev.shardkit.history.Timeline;
import dev.shardkit.repository.Head;
import dev.shardkit.repository.Listing;
import dev.shardkit.repository.Recording;
import dev.shardkit.repository.Recordings;
import dev.shardkit.repository.Repository;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Reads every byte of a repository's recorded changes. */
final class RecordingCheck {
    private static final int PARALLEL_PIECES = 4;

    private RecordingCheck() {}

    /** A sentence for each object that is missing or damaged. */
    static Mono<List<String>> damage(Repository repository, JobListener listener) {
        Recordings recordings = repository.recordings();
        return recordings.held().flatMap(found -> {
            if (found.all().isEmpty() && found.unreadable().isEmpty()) {
                return Mono.just(List.of(repository + " holds no recorded changes."));
            }
            listener.phase(
                    "Checking the recorded changes",
                    found.all().stream().mapToLong(Recording::storedBytes).sum());
            return Flux.fromIterable(found.all())
                    .concatMap(recording -> recordings.head(recording.id()).flatMapIterable(Head::pieces), 0)
                    .flatMap(
                            piece -> repository
                                    .read(piece.segment())
                                    .then(Mono.<String>empty())
                                    .onErrorResume(
                                            ShardkitException.class,
                                            error -> Mono.just("The changes from " + Times.instant(piece.from())
                                                    + " to " + Times.instant(piece.to()) + ": " + error.getMessage()))
                                    .doOnTerminate(() ->
                                            listener.advance(piece.segment().size())),
                            PARALLEL_PIECES)
                    .concatWith(Flux.fromIterable(found.unreadable().values()))
                    .concatWith(Mono.zip(repository.list(), recordings.removed())
                            .flatMapIterable(both -> vanished(repository, found, both.getT1(), both.getT2())))
                    .collectSortedList();
        });
    }

    /** Whole recordings, which only those that continue them know of. Those from before every backup are of no use. */
    private static List<String> vanished(
            Repository repository, Recordings.Found found, Listing listing, Set<String> pruned) {
        Set<String> present = new HashSet<>(pruned);
        present.addAll(found.unreadable().keySet());
        found.all().forEach(recording -> present.add(recording.id()));
        return found.all().stream()
                .filter(recording -> recording.previous() != null && !present.contains(recording.previous()))
                .filter(recording -> listing.backups().stream()
                        .anyMatch(backup -> Timeline.fits(recording.origin(), recording.selection(), backup)
                                && Times.before(Times.next(requireNonNull(backup.clusterTime())), recording.from())))
                .map(recording -> "The changes before " + Times.instant(recording.from()) + ": "
                        + repository.recordings().locate(requireNonNull(recording.previous())) + " is missing.")
                .distinct()
                .toList();
    }
}
