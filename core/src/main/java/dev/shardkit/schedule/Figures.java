package dev.shardkit.schedule;

import dev.shardkit.spi.Metrics.Family;
import dev.shardkit.spi.Metrics.Sample;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The scheduler's metrics. A figure that is not known is left out, never given as zero. */
final class Figures implements Supplier<List<Family>> {
    private final Shift shift;
    private final Instant started;

    Figures(Shift shift) {
        this.shift = shift;
        this.started = shift.time.now();
    }

    @Override
    public List<Family> get() {
        Optional<Survey> survey = shift.lookout.survey();
        Optional<Instant> restorable = survey.map(Survey::restorable);
        return Stream.of(
                        gauge(
                                "shardkit_restorable_point_age_seconds",
                                "Age of the newest time that can be restored; +Inf if there is none.",
                                single(restorable.map(this::age))),
                        gauge(
                                "shardkit_restorable_point_timestamp_seconds",
                                "The newest time that can be restored; 0 if there is none.",
                                single(restorable.map(Figures::seconds))),
                        gauge(
                                "shardkit_task_last_success_timestamp_seconds",
                                "When the task last ended well; for follow, the time recorded up to; 0 if never.",
                                byTask(task -> task == Task.FOLLOW
                                        ? survey.map(found -> seconds(found.recorded()))
                                        : Optional.of(success(task)
                                                .map(run -> seconds(run.end()))
                                                .orElse(0.0)))),
                        gauge(
                                "shardkit_task_last_duration_seconds",
                                "How long the last successful run took.",
                                byTask(task -> success(task).map(run -> seconds(run.start(), run.end())))),
                        gauge(
                                "shardkit_task_last_size_bytes",
                                "What the last successful backup added to the repository.",
                                byTask(task -> success(task)
                                        .filter(run -> task.isBackup())
                                        .map(Standing.Run::bytes))),
                        gauge(
                                "shardkit_task_due_timestamp_seconds",
                                "When the first run that has not yet succeeded is, or was, due.",
                                byTask(this::due)),
                        gauge(
                                "shardkit_task_running",
                                "1 while this process runs the task.",
                                byTask(task -> Optional.of(shift.running.contains(task) ? 1 : 0))),
                        gauge(
                                "shardkit_task_consecutive_failures",
                                "Failures since the task last worked.",
                                byTask(task -> Optional.of(
                                        Optional.ofNullable(standing(task).trouble())
                                                .map(Standing.Trouble::count)
                                                .orElse(0L)))),
                        new Family(
                                "shardkit_task_failures_total",
                                "Failures of the task, over restarts.",
                                true,
                                byTask(task -> Optional.of(standing(task).failures()))),
                        gauge(
                                "shardkit_repository_up",
                                "1 if the repository could be read at the last look.",
                                single(Optional.of(shift.lookout.up() ? 1 : 0))),
                        gauge(
                                "shardkit_repository_unreadable",
                                "Backups and recordings in the repository that cannot be read.",
                                single(survey.map(Survey::unreadable))),
                        new Family(
                                "shardkit_alerts_undelivered_total",
                                "Alerts that this process gave up on.",
                                true,
                                single(Optional.of(shift.herald.undelivered()))))
                .filter(family -> !family.samples().isEmpty())
                .toList();
    }

    private Optional<Double> due(Task task) {
        return task == Task.FOLLOW
                ? Optional.empty()
                : Optional.of(seconds(standing(task).neverRan() ? started : shift.timetable.due(task)));
    }

    /** The deployment's clock may be a little ahead of this one. */
    private double age(Instant point) {
        return point.equals(Instant.EPOCH) ? Double.POSITIVE_INFINITY : Math.max(0, seconds(point, shift.time.now()));
    }

    private Standing standing(Task task) {
        return shift.journal.standing(task);
    }

    private Optional<Standing.Run> success(Task task) {
        return Optional.ofNullable(standing(task).success());
    }

    private List<Sample> byTask(Function<Task, Optional<? extends Number>> value) {
        return shift.request.tasks().stream()
                .filter(task -> shift.lookout.loaded())
                .flatMap(task -> value.apply(task).stream()
                        .map(number -> new Sample(Map.of("task", task.key()), number.doubleValue())))
                .toList();
    }

    private static List<Sample> single(Optional<? extends Number> value) {
        return value.stream()
                .map(number -> new Sample(Map.of(), number.doubleValue()))
                .toList();
    }

    private static Family gauge(String name, String help, List<Sample> samples) {
        return new Family(name, help, false, samples);
    }

    private static double seconds(Instant time) {
        return seconds(Instant.EPOCH, time);
    }

    private static double seconds(Instant from, Instant to) {
        return Duration.between(from, to).toMillis() / 1000.0;
    }
}
