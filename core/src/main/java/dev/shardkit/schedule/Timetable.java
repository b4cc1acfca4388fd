package dev.shardkit.schedule;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Says what is to run, and when. A task is due at its first time after its last success began, however long ago that is. */
record Timetable(ScheduleRequest request, Function<Task, Standing> standings) {
    record Turn(Task task, Instant at) {}

    /** In the past if a run was missed, is failing or is under way. */
    Instant due(Task task) {
        Standing standing = standings.apply(task);
        return standing.neverRan()
                ? Instant.EPOCH
                : requireNonNull(request.times().get(task)).next(standing.since());
    }

    /** When it is due, or after a failure when it is to be tried again. */
    Instant ready(Task task) {
        Standing.Trouble trouble = standings.apply(task).trouble();
        return trouble == null
                ? due(task)
                : trouble.last().plus(request.backoff().after(trouble.count()));
    }

    /** The one that has waited longest, so that none is starved; but a full backup stands in for an incremental one. */
    Optional<Turn> next(Instant now) {
        List<Turn> turns = request.times().keySet().stream()
                .filter(this::inPlay)
                .map(task -> new Turn(task, ready(task)))
                .sorted(Comparator.comparing(Turn::at).thenComparing(Turn::task))
                .toList();
        Optional<Turn> full = turns.stream()
                .filter(turn -> turn.task() == Task.FULL && !turn.at().isAfter(now))
                .findFirst();
        return turns.stream().findFirst().map(first -> first.task() == Task.INCREMENTAL ? full.orElse(first) : first);
    }

    /** Only the first backup is due at once. */
    private boolean inPlay(Task task) {
        return !standings.apply(task).neverRan()
                || task == Task.FULL
                || (task == Task.INCREMENTAL && !request.times().containsKey(Task.FULL));
    }
}
