package dev.shardkit.history;

import static java.util.Objects.requireNonNull;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Selection;
import dev.shardkit.changes.Times;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Recording;
import dev.shardkit.repository.Removing;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.Sequel;
import dev.shardkit.repository.State;
import dev.shardkit.repository.StoredBackup;
import dev.shardkit.repository.StoredCollection;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** What a deployment held at one time: a backup, and perhaps recorded changes to apply on top of it. */
public final class PointInTime {
    /** How far apart the ends of two recordings may be while both are running. */
    private static final int SIDE_BY_SIDE_SECONDS = 30;

    private final Repository repository;
    private final StoredBackup backup;
    private final @Nullable BsonTimestamp time;
    private final Sequel sequel;

    private PointInTime(Repository repository, StoredBackup backup, @Nullable BsonTimestamp time, Sequel sequel) {
        this.repository = repository;
        this.backup = backup;
        this.time = time;
        this.sequel = sequel;
    }

    /**
     * Fails, naming the nearest times that would do, unless the wanted collections can be had exactly as they were. Prunes
     * leave what it finds until the repository is closed.
     *
     * @param backup the one to start from; null for the latest, or the latest that leads to {@code at}
     * @param at none for the backup as it is
     */
    public static Mono<PointInTime> find(
            Repository repository, @Nullable String backup, @Nullable Moment at, Selection wanted) {
        return Removing.outwait(() -> choose(repository, backup, at, wanted));
    }

    private static Mono<StoredBackup> held(Repository repository, Manifest backup, List<Recording> recordings) {
        return repository.hold().add(List.of(backup), recordings).then(repository.contentsOf(backup));
    }

    private static Mono<PointInTime> choose(
            Repository repository, @Nullable String backup, @Nullable Moment at, Selection wanted) {
        if (at == null) {
            return repository
                    .find(backup)
                    .flatMap(manifest -> held(repository, manifest, List.of()))
                    .map(stored -> new PointInTime(repository, stored, null, Sequel.NONE));
        }
        return History.read(repository).flatMap(history -> {
            Mono<List<Manifest>> candidates = backup == null || backup.equalsIgnoreCase("latest")
                    ? Mono.fromSupplier(history::onlySeries)
                    : repository.find(backup).map(List::of);
            return candidates.flatMap(backups -> {
                Search search = new Search(repository, history, backups, wanted);
                return search.find(at).doOnNext(point -> {
                    if (at.equals(Moment.LATEST)) {
                        search.requireNoLater(point);
                    }
                });
            });
        });
    }

    /** The collections as they were then. Their documents are still those of the backup: see {@link #open}. */
    public StoredBackup backup() {
        return backup;
    }

    /** None if no time was asked for. */
    public @Nullable BsonTimestamp time() {
        return time;
    }

    /**
     * Applies the changes.
     *
     * @param chosen those of the wanted collections in {@link #backup} that will be read
     */
    public Mono<State> open(List<StoredCollection> chosen, JobListener listener) {
        return Mono.defer(() -> {
            repository
                    .hold()
                    .failure()
                    .ifPresent(why -> listener.notice("Reading without a lock, so do not prune meanwhile. " + why));
            if (time != null) {
                List<Namespace> unseen = chosen.stream()
                        .map(StoredCollection::name)
                        .filter(name -> name.database().equals("admin"))
                        .toList();
                if (!unseen.isEmpty()) {
                    listener.notice("No change stream shows the admin database, so these are as in the backup: "
                            + Words.some(unseen) + ".");
                }
                listener.notice("Using backup " + backup.manifest().id() + " with the changes up to "
                        + Times.describe(time) + ".");
                listener.phase("Reading changes", 0);
            }
            return State.open(repository, backup, chosen, sequel, listener);
        });
    }

    /** @param backups of one deployment and selection, oldest first */
    private record Search(Repository repository, History history, List<Manifest> backups, Selection wanted) {
        Mono<PointInTime> find(Moment at) {
            if (backups.get(0).clusterTime() == null) {
                throw new ShardkitException("Backup " + backups.get(0).id()
                        + " is of a standalone server, whose changes cannot be recorded. Leave --at out.");
            }
            List<Timeline> lines = history.timelinesOf(backups.get(0));
            BsonTimestamp time = at.equals(Moment.LATEST) ? latest(lines) : at.time();
            for (int index = backups.size() - 1; index >= 0; index--) {
                Manifest base = backups.get(index);
                if (time.equals(base.clusterTime())) {
                    return held(repository, base, List.of())
                            .map(stored -> new PointInTime(repository, stored, time, Sequel.NONE));
                }
                for (Timeline line : lines) {
                    if (line.continues(base)
                            && Times.before(Periods.timeOf(base), time)
                            && !Times.before(line.settled(), time)) {
                        return held(repository, base, line.recordings()).flatMap(stored -> replay(stored, line, time));
                    }
                }
            }
            return refuse(time, null);
        }

        /** Never a silent step back in time. */
        private BsonTimestamp latest(List<Timeline> lines) {
            if (!history.recordings().unreadable().isEmpty()) {
                throw new ShardkitException(
                        "The latest time is not known for sure. Name one (see shardkit list)." + history.damage());
            }
            return lines.stream()
                    .map(Timeline::settled)
                    .reduce(Periods.timeOf(backups.get(backups.size() - 1)), Times::max);
        }

        /** A recording of a narrower selection leads on from no backup of this one, and may be the only one that has gone on. */
        void requireNoLater(PointInTime point) {
            BsonTimestamp time = requireNonNull(point.time);
            for (Timeline line : history.timelines()) {
                Recording first = line.first();
                boolean later = Times.before(time, line.settled())
                        && (Times.before(time, first.from())
                                || Times.seconds(line.settled()) - Times.seconds(time) > SIDE_BY_SIDE_SECONDS);
                if (later
                        && first.origin()
                                .id()
                                .equals(point.backup.manifest().origin().id())
                        && point.backup.collections().stream()
                                .map(StoredCollection::name)
                                .anyMatch(name -> wanted.matches(name)
                                        && first.selection().matches(name))) {
                    throw new ShardkitException(
                            "Changes to " + first.selection() + " were recorded up to " + Times.describe(line.settled())
                                    + ", but backup " + point.backup.manifest().id() + " is of "
                                    + point.backup.manifest().selection() + " and leads only to " + Times.instant(time)
                                    + ". Name a backup of that selection, or take the earlier time with --at "
                                    + Times.exact(time) + ".");
                }
            }
        }

        private Mono<PointInTime> replay(StoredBackup base, Timeline line, BsonTimestamp time) {
            BsonTimestamp start = Times.next(Periods.timeOf(base.manifest()));
            Lineage lineage = new Lineage(line.first());
            AtomicBoolean rebased = new AtomicBoolean();
            Runnable rebase = () -> {
                if (!rebased.getAndSet(true)) {
                    lineage.rebase(base);
                }
            };
            return line.catalog(time)
                    .doOnNext(change -> {
                        if (!Times.before(change.time(), start)) {
                            rebase.run();
                        }
                        lineage.apply(change);
                    })
                    .then(Mono.fromRunnable(rebase))
                    .then(Mono.defer(() -> requireExact(lineage, time)))
                    .then(Straddlers.at(line, start, time))
                    .map(straddlers -> new PointInTime(
                            repository,
                            new StoredBackup(base.manifest(), lineage.contents()),
                            time,
                            new Sequel(
                                    line.events(start, straddlers.last()),
                                    change -> change.isWrite()
                                                    && (!Times.before(time, change.time())
                                                            || straddlers.include(change))
                                            ? lineage.target(change, wanted::matches)
                                            : null)));
        }

        private Mono<PointInTime> requireExact(Lineage lineage, BsonTimestamp time) {
            String why = lineage.flaws().entrySet().stream()
                    .filter(flaw -> wanted.matches(flaw.getKey()))
                    .map(flaw -> flaw.getKey() + ": " + flaw.getValue())
                    .collect(Collectors.joining("; "));
            return why.isEmpty() ? Mono.empty() : refuse(time, why + ". With --exclude, the other collections can");
        }

        /** A backup can be restored at its own time, whatever was recorded. */
        private Mono<PointInTime> refuse(BsonTimestamp time, @Nullable String reason) {
            return history.periods(backups).flatMap(periods -> {
                NavigableSet<BsonTimestamp> ends = new TreeSet<>();
                backups.forEach(backup -> ends.add(Periods.timeOf(backup)));
                periods.stream()
                        .filter(Period::restorable)
                        .forEach(period -> ends.addAll(List.of(period.from(), period.to())));
                BsonTimestamp earlier = ends.lower(time);
                BsonTimestamp later = ends.higher(time);
                String why = Optional.ofNullable(reason)
                        .or(() -> periods.stream()
                                .filter(period ->
                                        !Times.before(time, period.from()) && !Times.before(period.to(), time))
                                .findFirst()
                                .map(Period::gap))
                        .orElse(
                                earlier == null
                                        ? "it is before backup "
                                                + backups.get(0).id()
                                        : "no recorded changes lead up to it");
                return Mono.error(new ShardkitException(Times.describe(time) + " cannot be restored: " + why + "."
                        + nearest("earlier", earlier) + nearest("later", later) + history.damage()));
            });
        }

        private static String nearest(String side, @Nullable BsonTimestamp time) {
            return time == null
                    ? ""
                    : "\n  The nearest " + side + " time is in " + Times.instant(time) + ": --at " + Times.exact(time);
        }
    }
}
