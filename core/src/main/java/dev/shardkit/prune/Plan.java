package dev.shardkit.prune;

import dev.shardkit.history.History;
import dev.shardkit.repository.InUse;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Recording;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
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
