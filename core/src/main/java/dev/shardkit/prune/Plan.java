package dev.shardkit.prune;

import dev.shardkit.history.History;
import dev.shardkit.repository.InUse;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Recording;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What stays, and why. Everything else goes. */
final class Plan {
    private final History history;
    private final Map<String, Set<Reason>> reasons = new HashMap<>();
    private final Set<String> keptRecordings = new HashSet<>();
    private final Set<String> unreadable = new HashSet<>();

    Plan(History history) {
        this.history = history;
    }

    void keep(Manifest backup, Reason reason) {
        reasons.computeIfAbsent(backup.id(), id -> new LinkedHashSet<>()).add(reason);
    }

    void keep(Recording recording) {
        keptRecordings.add(recording.id());
    }

    /** What cannot be read stays, unless it is given here. */
    void removeUnreadable(String id) {
        unreadable.add(id);
    }

    void keepClaimed(InUse inUse) {
        history.listing()
                .backups()
                .forEach(backup -> claimOn(backup.id(), inUse).ifPresent(reason -> keep(backup, reason)));
        keptRecordings.addAll(inUse.held());
        unreadable.removeIf(id -> claimOn(id, inUse).isPresent());
    }

    static Optional<Reason> claimOn(String id, InUse inUse) {
        if (inUse.writing().contains(id)) {
            return Optional.of(Reason.of(Reason.Rule.WRITING));
        } else if (inUse.parents().contains(id)) {
            return Optional.of(Reason.of(Reason.Rule.PARENT));
        }
        return Optional.of(Reason.of(Reason.Rule.READING))
                .filter(reason -> inUse.held().contains(id));
    }

    List<PruneResult.Verdict> verdicts() {
        return history.listing().backups().stream()
                .map(backup ->
                        new PruneResult.Verdict(backup, List.copyOf(reasons.getOrDefault(backup.id(), Set.of()))))
                .toList();
    }

    /** Oldest first. */
    List<Manifest> backups(boolean kept) {
        return history.listing().backups().stream()
                .filter(backup -> reasons.containsKey(backup.id()) == kept)
                .toList();
    }

    /** Oldest first. */
    List<Recording> recordings(boolean kept) {
        return history.recordings().all().stream()
                .filter(recording -> keptRecordings.contains(recording.id()) == kept)
                .toList();
    }

    /**
     * The backups that stay and take over from something that goes: the newest of a series that loses any, those next to one that
     * goes, which the times around it are then restored from, and those that a window starts from if recordings go.
     *
     * @param series each oldest first
     */
    Set<Manifest> standIns(Collection<List<Manifest>> series) {
        Set<Manifest> found = new LinkedHashSet<>();
        boolean recordingsGo = !recordings(false).isEmpty();
        for (List<Manifest> backups : series) {
            IntPredicate goes = index -> index >= 0
                    && index < backups.size()
                    && !reasons.containsKey(backups.get(index).id());
            boolean loses = IntStream.range(0, backups.size()).anyMatch(goes);
            for (int index = backups.size() - 1; index >= 0; index--) {
                Set<Reason> why = reasons.get(backups.get(index).id());
                if (why != null
                        && ((loses && index == backups.size() - 1)
                                || goes.test(index - 1)
                                || goes.test(index + 1)
                                || (recordingsGo && why.contains(Reason.of(Reason.Rule.WINDOW_START))))) {
                    found.add(backups.get(index));
                }
            }
        }
        return found;
    }

    List<String> goingBackups() {
        return Stream.concat(
                        backups(false).stream().map(Manifest::id),
                        unreadable.stream().filter(history.listing().unreadable()::containsKey))
                .toList();
    }

    List<String> goingRecordings() {
        return Stream.concat(
                        recordings(false).stream().map(Recording::id),
                        unreadable.stream().filter(history.recordings().unreadable()::containsKey))
                .toList();
    }

    Set<String> going() {
        return Stream.concat(goingBackups().stream(), goingRecordings().stream())
                .collect(Collectors.toSet());
    }

    List<String> goingUnreadable() {
        return List.copyOf(unreadable);
    }
}
