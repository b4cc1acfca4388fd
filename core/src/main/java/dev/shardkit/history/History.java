package dev.shardkit.history;

import dev.shardkit.repository.Listing;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Recordings;
import dev.shardkit.repository.Repository;
import dev.shardkit.support.ShardkitException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A repository's backups together with its recorded changes. */
public final class History {
    private final Repository repository;
    private final Listing listing;
    private final Recordings.Found recordings;
    private final List<Timeline> timelines;

    private History(Repository repository, Listing listing, Recordings.Found recordings) {
        this.repository = repository;
        this.listing = listing;
        this.recordings = recordings;
        this.timelines = Timeline.of(repository, recordings.all());
    }

    public static Mono<History> read(Repository repository) {
        return read(repository, repository.list());
    }

    /** For a caller that may have the listing already. */
    public static Mono<History> read(Repository repository, Mono<Listing> backups) {
        return Mono.zip(
                backups,
                repository.recordings().list(),
                (listing, recordings) -> new History(repository, listing, recordings));
    }

    public Listing listing() {
        return listing;
    }

    public Recordings.Found recordings() {
        return recordings;
    }

    /** By their start. */
    public List<Timeline> timelines() {
        return timelines;
    }

    /** The times that can be restored, and the gaps between and after them, for each deployment and selection in turn. */
    public Mono<List<Period>> periods() {
        return Flux.fromIterable(series())
                .concatMap(this::periods)
                .flatMapIterable(Function.identity())
                .collectList();
    }

    /** @param series the backups of one deployment and selection, oldest first */
    public Mono<List<Period>> periods(List<Manifest> series) {
        return Periods.of(repository, series, timelinesOf(series.get(0)));
    }

    List<Timeline> timelinesOf(Manifest backup) {
        return timelines.stream().filter(line -> line.fits(backup)).toList();
    }

    /** The backups of each deployment and selection that changes were recorded for, oldest first. */
    List<List<Manifest>> series() {
        return List.copyOf(listing.backups().stream()
                .filter(backup -> !timelinesOf(backup).isEmpty())
                .collect(Collectors.groupingBy(
                        backup -> List.of(backup.origin().id(), backup.selection()),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .values());
    }

    /** The series meant when no backup is named: that of the selection that was recorded. It is never a guess. */
    List<Manifest> onlySeries() {
        List<List<Manifest>> all = series();
        List<List<Manifest>> exact = all.stream()
                .filter(series -> timelinesOf(series.get(0)).stream()
                        .anyMatch(line ->
                                line.first().selection().equals(series.get(0).selection())))
                .toList();
        boolean oneDeployment = all.stream()
                        .map(series -> series.get(0).origin().id())
                        .distinct()
                        .count()
                == 1;
        List<List<Manifest>> meant = oneDeployment && !exact.isEmpty() ? exact : all;
        if (meant.size() == 1) {
            return meant.get(0);
        }
        if (meant.isEmpty()) {
            throw new ShardkitException(repository
                    + (timelines.isEmpty()
                            ? " holds no recorded changes, so only the backups themselves can be restored (see shardkit list). To record changes, run shardkit follow."
                            : " holds no backup of a cluster and selection whose changes were recorded. Take one with the --include and --exclude that follow has.")
                    + damage());
        }
        throw new ShardkitException(repository
                + " holds backups and changes of several clusters or selections. Name the backup to start from; the latest of each:"
                + meant.stream()
                        .map(series -> series.get(series.size() - 1))
                        .map(backup ->
                                "\n  " + backup.id() + "  " + backup.origin().hosts() + "  " + backup.selection())
                        .collect(Collectors.joining()));
    }

    /** A line for each backup and recording that cannot be read, which may be why a time is missing. */
    String damage() {
        return Stream.concat(listing.unreadable().values().stream(), recordings.unreadable().values().stream())
                .map(why -> "\n" + why)
                .collect(Collectors.joining());
    }
}
