package dev.shardkit.schedule;

import dev.shardkit.catalog.Selection;
import dev.shardkit.changes.Times;
import dev.shardkit.history.History;
import dev.shardkit.history.Period;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Recording;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * What a repository holds of one deployment and selection, whoever wrote it.
 *
 * @param restorable the newest time that can be restored whole; the epoch if there is none
 * @param recorded the time up to which changes are recorded; the epoch if none are
 * @param gap why that time cannot be restored, although there are backups
 * @param unreadable how many backups and recordings in the whole repository are damaged
 */
record Survey(
        Standing.@Nullable Run full,
        Standing.@Nullable Run incremental,
        Instant restorable,
        Instant recorded,
        @Nullable String gap,
        int unreadable) {
    static final Survey EMPTY = new Survey(null, null, Instant.EPOCH, Instant.EPOCH, null, 0);

    static Mono<Survey> of(History history, String deployment, Selection selection) {
        List<Manifest> backups = history.listing().backups().stream()
                .filter(backup -> backup.origin().id().equals(deployment)
                        && backup.selection().equals(selection))
                .toList();
        Instant recorded = latest(history.recordings().all().stream()
                .filter(recording -> recording.series().equals(List.of(deployment, selection)))
                .map(Recording::settled)
                .map(Times::instant));
        Survey backupsAlone = new Survey(
                last(backups, true),
                last(backups, false),
                latest(backups.stream().map(Manifest::time)),
                recorded,
                null,
                history.listing().unreadable().size()
                        + history.recordings().unreadable().size());
        return backups.isEmpty() || !recorded.isAfter(backupsAlone.restorable)
                ? Mono.just(backupsAlone)
                : history.periods(backups)
                        .map(backupsAlone::with)
                        .onErrorResume(
                                ShardkitException.class,
                                error -> Mono.just(backupsAlone.reaching(Instant.EPOCH, Words.message(error))));
    }

    private Survey with(List<Period> periods) {
        return reaching(
                latest(periods.stream().filter(Period::restorable).map(period -> Times.instant(period.to()))),
                periods.isEmpty() ? null : periods.get(periods.size() - 1).gap());
    }

    private Survey reaching(Instant time, @Nullable String gap) {
        return new Survey(full, incremental, latest(Stream.of(restorable, time)), recorded, gap, unreadable);
    }

    /** When the last backup of either kind was started. */
    Instant lastStart() {
        return latest(Stream.of(full, incremental).filter(Objects::nonNull).map(Standing.Run::start));
    }

    private static Standing.@Nullable Run last(List<Manifest> backups, boolean full) {
        return backups.stream()
                .filter(backup -> (backup.chain().parent() == null) == full)
                .reduce((earlier, later) -> later)
                .map(backup -> new Standing.Run(backup.startedAt(), backup.finishedAt(), backup.storedBytes()))
                .orElse(null);
    }

    private static Instant latest(Stream<Instant> times) {
        return times.max(Comparator.naturalOrder()).orElse(Instant.EPOCH);
    }
}
