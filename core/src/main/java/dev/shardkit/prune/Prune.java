package dev.shardkit.prune;

import static java.util.Objects.requireNonNull;

import dev.shardkit.history.History;
import dev.shardkit.repository.InUse;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Pruner;
import dev.shardkit.repository.Repository;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Stop;
import dev.shardkit.support.Words;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Removes backups and recordings, but nothing that the remaining ones or a running job need. */
public final class Prune {
    private static final int PARALLEL_REMOVALS = 8;

    private final PruneRequest request;
    private final JobListener listener;
    private final Repository repository;
    private final Pruner pruner;

    private Prune(PruneRequest request, JobListener listener, Repository repository, Pruner pruner) {
        this.request = request;
        this.listener = listener;
        this.repository = repository;
        this.pruner = pruner;
    }

    /** If it fails, is cancelled or is killed, every backup that is still listed is whole, and the next prune finishes. */
    public static Mono<PruneResult> run(PruneRequest request, JobListener listener) {
        return Stop.job(
                listener,
                stop -> Repository.using(
                        request.repository(),
                        repository -> repository.prune(
                                request.dryRun(),
                                listener,
                                pruner -> stop.guard(new Prune(request, listener, repository, pruner).run()))));
    }

    /** The locks are read after the manifests, so that a manifest without a writer's lock is there to stay. */
    private Mono<PruneResult> run() {
        listener.phase("Reading the repository", 0);
        return pruner.sweep()
                .flatMap(swept -> History.read(repository)
                        .flatMap(history -> pruner.inUse()
                                .flatMap(inUse -> plan(history, inUse))
                                .delayUntil(this::agree)
                                .flatMap(plan -> remove(history, plan).map(freed -> result(plan, swept.plus(freed))))));
    }

    private Mono<Plan> plan(History history, InUse inUse) {
        Retention retention = request.retention();
        if (retention == null) {
            return pruner.removed()
                    .map(removed -> named(requireNonNull(request.backup()), history, removed))
                    .flatMap(id -> only(id, history, inUse));
        }
        requireReadable(history);
        if (retention.window() == null && !history.recordings().all().isEmpty()) {
            listener.notice(
                    "No window was given, so all recorded changes stay, with the backups that they start from. To limit them, add --keep-window.");
        }
        return Rules.apply(repository, history, inUse, retention, Instant.now())
                .delayUntil(plan -> requireStandInsWhole(history, plan, inUse));
    }

    /** It may be the newest, and may need any of the others. */
    private static void requireReadable(History history) {
        Map<String, String> unreadable = new TreeMap<>(history.listing().unreadable());
        unreadable.putAll(history.recordings().unreadable());
        if (!unreadable.isEmpty()) {
            throw new ShardkitException("No backup was removed, because what cannot be read may need any of them:"
                    + unreadable.entrySet().stream()
                            .map(each -> "\n  " + each.getKey() + ": " + each.getValue())
                            .collect(Collectors.joining())
                    + "\nPut the files back, or give each up with: shardkit prune "
                    + unreadable.keySet().iterator().next());
        }
    }

    /** Nothing goes before the backups that are to stand for it are known to have all their files. */
    private Mono<Void> requireStandInsWhole(History history, Plan plan, InUse inUse) {
        return Flux.fromIterable(
                        plan.standIns(Rules.series(finished(history.listing().backups(), inUse))))
                .concatMap(kept -> requireWhole(kept)
                        .onErrorMap(
                                ShardkitException.class,
                                error -> new ShardkitException(
                                        "No backup was removed, because " + kept.id()
                                                + ", which would stay in their place, is not whole: "
                                                + Words.message(error)
                                                + " Put the file back, or give that backup up with: shardkit prune "
                                                + kept.id(),
                                        error)))
                .then();
    }

    /** @param removed among them is the backup that a killed prune of it had taken off the list */
    private String named(String typed, History history, Set<String> removed) {
        List<String> listed = Stream.of(
                        history.listing().backups().stream().map(Manifest::id),
                        history.listing().unreadable().keySet().stream(),
                        history.recordings().unreadable().keySet().stream())
                .flatMap(Function.identity())
                .toList();
        List<String> halfGone = removed.stream()
                .filter(id -> Repository.fits(typed, id) && !listed.contains(id))
                .toList();
        // What fitted a removed backup must not come to mean another when the command is run again.
        return repository.match(
                typed, Stream.concat(listed.stream(), halfGone.stream()).toList());
    }

    private Mono<Plan> only(String id, History history, InUse inUse) {
        Plan plan = new Plan(history);
        history.recordings().all().forEach(plan::keep);
        history.listing().backups().stream()
                .filter(backup -> !backup.id().equals(id))
                .forEach(backup -> plan.keep(backup, Reason.of(Reason.Rule.NOT_NAMED)));
        if (history.listing().unreadable().containsKey(id)
                || history.recordings().unreadable().containsKey(id)) {
            plan.removeUnreadable(id);
        }
        if (plan.going().isEmpty()) {
            listener.notice(id + " had been removed already.");
        }
        requireUnclaimed(plan, inUse);
        return plan.goingBackups().isEmpty()
                ? Mono.just(plan)
                : requireAnother(id, plan, inUse)
                        .doOnSuccess(another -> plan.backups(false).forEach(backup -> warnIfStart(backup, history)))
                        .thenReturn(plan);
    }

    /** The series of a backup that cannot be read is not known, so any other will do for that. */
    private Mono<Void> requireAnother(String id, Plan plan, InUse inUse) {
        List<Manifest> named = plan.backups(false);
        List<Manifest> others = new ArrayList<>(finished(plan.backups(true), inUse));
        others.removeIf(other -> !named.isEmpty() && !named.get(0).series().equals(other.series()));
        Collections.reverse(others);
        return Flux.fromIterable(others)
                .concatMap(other -> requireWhole(other).thenReturn(other).onErrorComplete(ShardkitException.class), 0)
                .next()
                .switchIfEmpty(Mono.error(() -> new ShardkitException("Backup " + id + " stays: "
                        + (others.isEmpty() ? "it is the only backup" : "there is no other whole backup")
                        + named.stream()
                                .map(backup -> " of " + backup.selection() + " on "
                                        + backup.origin().hosts())
                                .collect(Collectors.joining())
                        + ". Take another first.")))
                .then();
    }

    private void warnIfStart(Manifest backup, History history) {
        if (history.timelines().stream()
                .anyMatch(line -> line.continues(backup)
                        && history.listing().backups().stream()
                                .filter(other -> other.series().equals(backup.series()) && line.continues(other))
                                .findFirst()
                                .equals(Optional.of(backup)))) {
            listener.notice("Recorded changes start from backup " + backup.id()
                    + ". Without it, the times up to the next backup cannot be restored.");
        }
    }

    private static void requireUnclaimed(Plan plan, InUse inUse) {
        for (String id : plan.going()) {
            Plan.claimOn(id, inUse).ifPresent(reason -> {
                throw new ShardkitException(
                        id + " stays: " + reason + ". Run the command again when that job has ended.");
            });
        }
    }

    /** A job that has started since the locks were read has either seen the announcement, or is seen now. */
    private Mono<Void> agree(Plan plan) {
        Set<String> announced = plan.going();
        if (announced.isEmpty() || request.dryRun()) {
            return Mono.empty();
        }
        return pruner.announce(announced).then(pruner.inUse()).flatMap(inUse -> {
            if (request.backup() != null) {
                requireUnclaimed(plan, inUse);
            }
            plan.keepClaimed(inUse);
            return plan.going().equals(announced) ? Mono.empty() : pruner.announce(plan.going());
        });
    }

    /** Recordings go oldest first, so that a kill leaves no hole among them. */
    private Mono<Pruner.Freed> remove(History history, Plan plan) {
        if (!request.dryRun()) {
            listener.phase("Removing", 0);
        }
        return Flux.fromIterable(plan.goingRecordings())
                .concatMap(pruner::removeRecording)
                .thenMany(Flux.fromIterable(plan.goingBackups()))
                .flatMap(pruner::removeBackup, PARALLEL_REMOVALS)
                .then(pruner.collect(history.listing().backups(), history.recordings(), plan.going()));
    }

    private Mono<Void> requireWhole(Manifest backup) {
        return repository
                .contentsOf(backup)
                .flatMap(stored -> repository.requirePresent(
                        stored.contents().stream().flatMap(collection -> collection.segments().stream())));
    }

    private static List<Manifest> finished(List<Manifest> backups, InUse inUse) {
        return backups.stream()
                .filter(backup -> !inUse.writing().contains(backup.id()))
                .toList();
    }

    private PruneResult result(Plan plan, Pruner.Freed freed) {
        return new PruneResult(
                request.dryRun(),
                plan.verdicts(),
                plan.recordings(true),
                plan.recordings(false),
                plan.goingUnreadable(),
                freed.crashed(),
                freed.bytes(),
                freed.sharedBytes());
    }
}
