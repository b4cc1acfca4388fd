package dev.shardkit.prune;

import dev.shardkit.changes.Times;
import dev.shardkit.history.Copies;
import dev.shardkit.history.History;
import dev.shardkit.history.Period;
import dev.shardkit.history.Timeline;
import dev.shardkit.repository.InUse;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Origin;
import dev.shardkit.repository.Repository;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonTimestamp;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Works out what a {@link Retention} keeps. */
final class Rules {
    /** A cluster's clock may be this far ahead of ours before its backups are in doubt. */
    private static final Duration CLOCK_SLACK = Duration.ofDays(1);

    private final Repository repository;
    private final History history;
    private final Retention retention;
    private final Instant now;
    private final Plan plan;

    /** Those that can stand in for others, oldest first: not one that may be taken back, nor one with a wrong date. */
    private final List<Manifest> counted = new ArrayList<>();

    private Rules(Repository repository, History history, Retention retention, Instant now) {
        this.repository = repository;
        this.history = history;
        this.retention = retention;
        this.now = now;
        this.plan = new Plan(history);
    }

    static Mono<Plan> apply(Repository repository, History history, InUse inUse, Retention retention, Instant now) {
        return Mono.defer(() -> new Rules(repository, history, retention, now).apply(inUse));
    }

    private Mono<Plan> apply(InUse inUse) {
        for (Manifest backup : history.listing().backups()) {
            if (backup.time().isAfter(now.plus(CLOCK_SLACK))) {
                plan.keep(backup, Reason.of(Reason.Rule.FUTURE));
            } else if (!inUse.writing().contains(backup.id())) {
                counted.add(backup);
            }
        }
        for (List<Manifest> series : series(counted)) {
            Map<String, List<Reason>> kept = retention.count(series);
            series.forEach(
                    backup -> kept.getOrDefault(backup.id(), List.of()).forEach(reason -> plan.keep(backup, reason)));
        }
        Duration window = retention.window();
        return (window == null ? keepEveryTime() : keepWindow(window))
                .then(Mono.fromRunnable(() -> plan.keepClaimed(inUse)))
                .thenReturn(plan);
    }

    /** With no window, nothing that can be restored from recordings is given up. */
    private Mono<Void> keepEveryTime() {
        Reason reason = Reason.of(Reason.Rule.RECORDINGS);
        history.recordings().all().forEach(plan::keep);
        for (Timeline line : history.timelines()) {
            series(counted.stream().filter(line::continues).toList())
                    .forEach(series -> plan.keep(series.get(0), reason));
        }
        // A period that follows a gap begins with the backup that ended the gap.
        return history.periods()
                .flatMapIterable(Function.identity())
                .filter(Period::restorable)
                .doOnNext(period -> newest(
                                counted,
                                period.from(),
                                backup -> backup.series().equals(period.backup().series()))
                        .ifPresent(backup -> plan.keep(backup, reason)))
                .then();
    }

    /** Every backup in the window stays, so each stretch after a gap keeps the one that it starts from. */
    private Mono<Void> keepWindow(Duration window) {
        for (List<Manifest> series : series(counted)) {
            BsonTimestamp start = start(series.get(0).origin(), window);
            newest(series, start, backup -> true)
                    .ifPresent(backup -> plan.keep(backup, Reason.of(Reason.Rule.WINDOW_START)));
            series.stream()
                    .filter(backup -> Times.before(start, timeOf(backup)))
                    .forEach(backup -> plan.keep(backup, Reason.of(Reason.Rule.WINDOW)));
        }
        // The next follow goes on from the last recording.
        history.timelines().stream()
                .collect(Collectors.toMap(line -> line.first().series(), Timeline::last, (earlier, later) -> later))
                .values()
                .forEach(plan::keep);
        return Flux.fromIterable(history.timelines())
                .concatMap(line -> neededFrom(line, start(line.first().origin(), window))
                        .doOnNext(from -> history.recordings().all().stream()
                                .filter(recording ->
                                        recording.series().equals(line.first().series())
                                                && !Times.before(recording.until(), from)
                                                && !Times.before(line.until(), recording.from()))
                                .forEach(plan::keep)))
                .then();
    }

    /**
     * From when a timeline's events lead to the times in the window; nothing if it ends before that. A selection needs
     * none from before a backup that covers it, or one old backup of a single collection would keep them all for ever.
     */
    private Mono<BsonTimestamp> neededFrom(Timeline line, BsonTimestamp start) {
        if (Times.before(line.until(), start)) {
            return Mono.empty();
        }
        List<Manifest> continued = counted.stream().filter(line::continues).toList();
        return Flux.fromIterable(series(continued))
                .map(series -> newest(
                                continued,
                                start,
                                backup -> backup.series().equals(series.get(0).series())
                                        || backup.selection()
                                                .covers(series.get(0).selection()))
                        .orElse(series.get(0)))
                .distinct(Manifest::id)
                .concatMap(base -> Copies.since(repository, line, base))
                .reduce(start, Times::min);
    }

    /**
     * The window reaches back from now, or from the last that was stored of a deployment if that is earlier. So neither a
     * wrong clock nor a long outage empties it.
     */
    private BsonTimestamp start(Origin origin, Duration window) {
        long latest = Stream.concat(
                        counted.stream()
                                .filter(backup -> backup.origin().id().equals(origin.id()))
                                .map(Rules::timeOf),
                        history.timelines().stream()
                                .filter(line -> line.first().origin().id().equals(origin.id()))
                                .map(Timeline::until))
                .mapToLong(Times::seconds)
                .max()
                .orElse(0);
        long seconds = Instant.ofEpochSecond(Math.min(latest, now.getEpochSecond()))
                .minus(window)
                .getEpochSecond();
        return new BsonTimestamp((int) Math.max(0, seconds), 0);
    }

    /** The newest of these backups that is no later than a time. */
    private static Optional<Manifest> newest(List<Manifest> backups, BsonTimestamp time, Predicate<Manifest> fits) {
        return backups.stream()
                .filter(backup -> !Times.before(time, timeOf(backup)) && fits.test(backup))
                .reduce((earlier, later) -> later);
    }

    private static BsonTimestamp timeOf(Manifest backup) {
        return Objects.requireNonNullElse(
                backup.clusterTime(), new BsonTimestamp((int) backup.time().getEpochSecond(), 0));
    }

    static Collection<List<Manifest>> series(List<Manifest> backups) {
        return backups.stream()
                .collect(Collectors.groupingBy(Manifest::series, LinkedHashMap::new, Collectors.toList()))
                .values();
    }
}
