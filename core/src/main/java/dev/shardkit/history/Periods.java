package dev.shardkit.history;

import static java.util.Objects.requireNonNull;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.changes.Times;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Recording;
import dev.shardkit.repository.Repository;
import dev.shardkit.support.Words;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.bson.BsonTimestamp;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Works out which times can be restored from one series of backups. It reads no piece, only heads and contents. */
final class Periods {
    private final Repository repository;
    private final Timeline line;
    private final Lineage lineage;
    private final Deque<Manifest> ahead;

    /** From each time on, why it cannot be restored; empty if it can. */
    private final NavigableMap<BsonTimestamp, String> marks = new TreeMap<>();

    private Periods(Repository repository, Timeline line, List<Manifest> backups) {
        this.repository = repository;
        this.line = line;
        this.lineage = new Lineage(line.first());
        this.ahead = new ArrayDeque<>(backups);
        backups.forEach(backup -> marks.put(timeOf(backup), ""));
    }

    /**
     * In order, with no time left out between the first and the last.
     *
     * @param backups of one deployment and selection, oldest first
     * @param lines those that fit them
     */
    static Mono<List<Period>> of(Repository repository, List<Manifest> backups, List<Timeline> lines) {
        return Flux.fromIterable(lines)
                .concatMap(line -> {
                    List<Manifest> continued =
                            backups.stream().filter(line::continues).toList();
                    return continued.isEmpty() ? Mono.empty() : new Periods(repository, line, continued).run(continued);
                })
                .flatMapIterable(Function.identity())
                .collectSortedList(Comparator.comparing(Period::from))
                .map(periods -> withGaps(periods, backups.get(0), lines));
    }

    static BsonTimestamp timeOf(Manifest backup) {
        return requireNonNull(backup.clusterTime());
    }

    /** The first backup is always read, since one from before any recording may lack what a replay needs. */
    private Mono<List<Period>> run(List<Manifest> backups) {
        BsonTimestamp start = timeOf(backups.get(0));
        return line.catalog(line.settled())
                .concatMap(change -> reach(change.time()).then(Mono.fromRunnable(() -> {
                    lineage.apply(change);
                    if (Times.before(start, change.time())) {
                        mark(change.time());
                    }
                })))
                .then(Mono.defer(() -> ahead.size() == backups.size() ? reach(Times.next(start)) : Mono.empty()))
                .then(Mono.fromSupplier(() -> periods(backups)));
    }

    /** Goes on from the latest backup before this time, if there is a new one. */
    private Mono<Void> reach(BsonTimestamp time) {
        Manifest passed = null;
        while (!ahead.isEmpty() && Times.before(timeOf(ahead.getFirst()), time)) {
            passed = ahead.removeFirst();
        }
        if (passed == null) {
            return Mono.empty();
        }
        BsonTimestamp after = Times.next(timeOf(passed));
        return repository
                .contentsOf(passed)
                .doOnNext(backup -> {
                    lineage.rebase(backup);
                    mark(after);
                })
                .then();
    }

    private void mark(BsonTimestamp time) {
        Map<Namespace, String> flaws = lineage.flaws();
        String why = flaws.entrySet().stream()
                .findFirst()
                .map(flaw -> "only without " + Words.some(flaws.keySet())
                        + (flaws.size() > 1 ? "; " + flaw.getKey() : "") + ": " + flaw.getValue())
                .orElse("");
        // A backup at this very time holds the event's result.
        if (!why.equals(requireNonNull(marks.floorEntry(time)).getValue())
                && (ahead.isEmpty() || !timeOf(ahead.getFirst()).equals(time))) {
            marks.put(time, why);
        }
    }

    private List<Period> periods(List<Manifest> backups) {
        List<Period> periods = new ArrayList<>();
        marks.headMap(line.settled(), true).forEach((from, why) -> {
            BsonTimestamp next = marks.higherKey(from);
            BsonTimestamp to = next == null ? line.settled() : Times.min(Times.previous(next), line.settled());
            append(periods, new Period(backups.get(0), from, to, why.isEmpty() ? null : why));
        });
        return periods;
    }

    /** Recordings of different selections can serve the same backups, and overlap. */
    private static List<Period> withGaps(List<Period> periods, Manifest backup, List<Timeline> lines) {
        List<Period> all = new ArrayList<>();
        BsonTimestamp reached =
                periods.isEmpty() ? Times.EARLIEST : periods.get(0).from();
        for (Period period : periods) {
            if (Times.before(reached, period.from())) {
                all.add(gap(backup, reached, Times.previous(period.from()), lines));
            }
            if (!Times.before(period.to(), reached)) {
                append(all, new Period(period.backup(), Times.max(reached, period.from()), period.to(), period.gap()));
                reached = Times.next(period.to());
            }
        }
        BsonTimestamp end = lines.stream().map(Timeline::settled).reduce(Times.EARLIEST, Times::max);
        BsonTimestamp from = periods.isEmpty() ? Times.next(timeOf(backup)) : reached;
        if (!Times.before(end, from)) {
            all.add(gap(backup, from, end, lines));
        }
        return all;
    }

    private static Period gap(Manifest backup, BsonTimestamp from, BsonTimestamp to, List<Timeline> lines) {
        Optional<Recording> resumed = lines.stream()
                .map(Timeline::first)
                .filter(first ->
                        Times.before(from, first.from()) && !Times.before(Times.next(Times.next(to)), first.from()))
                .findFirst();
        String why = resumed.map(first -> Objects.toString(first.gap(), "recorded changes are missing")
                        + (Times.before(first.from(), to)
                                ? "; recorded again from " + Times.instant(first.from())
                                        + ", but with no backup to start from"
                                : ""))
                .orElse("no backup to start from");
        return new Period(backup, from, to, why);
    }

    private static void append(List<Period> periods, Period next) {
        Period last = periods.isEmpty() ? null : periods.get(periods.size() - 1);
        if (last != null && Objects.equals(last.gap(), next.gap())) {
            periods.set(periods.size() - 1, new Period(last.backup(), last.from(), next.to(), last.gap()));
        } else {
            periods.add(next);
        }
    }
}
