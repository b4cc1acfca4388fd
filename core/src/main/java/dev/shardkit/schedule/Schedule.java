package dev.shardkit.schedule;

import dev.shardkit.spi.Metrics;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Stop;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.Collectors;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** Runs a schedule's tasks until it is stopped. */
public final class Schedule {
    private static final Duration STOP_LIMIT = Duration.ofSeconds(50);
    private static final Duration LAST_ALERTS_LIMIT = Duration.ofSeconds(5);

    private final Shift shift;
    private final Scheduler threads;

    /** @param threads for calling plugins */
    Schedule(ScheduleRequest request, Site site, JobListener listener, Time time, Scheduler threads) {
        this.shift = new Shift(request, site, listener, time, threads);
        this.threads = threads;
    }

    /**
     * Runs until {@code stop} gives a value or completes, or until it is cancelled. A run that is under way is then stopped,
     * and made up at the next start. A task's failure is reported and retried, and does not end the schedule.
     *
     * @param listener hears the log, as notices
     */
    public static Mono<Void> run(ScheduleRequest request, JobListener listener, Mono<?> stop) {
        return Stop.job(
                listener,
                cancel -> new Schedule(
                                request, new RealSite(request), listener, Time.system(), Schedulers.boundedElastic())
                        .run(cancel.guard(stop.then())));
    }

    /** Sends a test message through each notifier, once, and fails if any does. */
    public static Mono<Void> testAlerts(Alerting alerting) {
        return Mono.defer(
                () -> new Herald(alerting, JobListener.SILENT, Time.system(), Schedulers.boundedElastic()).test());
    }

    Mono<Void> run(Mono<?> stop) {
        if (shift.request.tasks().isEmpty()) {
            throw new IllegalArgumentException("The schedule has no task.");
        }
        Mono<Void> overdue = stop.onErrorComplete()
                .then(Mono.fromRunnable(shift::end))
                .then(shift.time.pause(STOP_LIMIT))
                .then(Mono.error(() -> new ShardkitException(
                        "Stopped before the clean-up had ended. The next start will finish it.")));
        Mono<Void> work = Mono.firstWithSignal(overdue, work())
                .doOnTerminate(shift.herald::close)
                .cache();
        Mono<Void> alerts = Mono.firstWithSignal(
                shift.herald.deliver(), work.onErrorComplete().then(shift.time.pause(LAST_ALERTS_LIMIT)));
        return Mono.whenDelayError(alerts, work);
    }

    /** The figures are published only after the first look, so that a restart never shows an empty repository. */
    private Mono<Void> work() {
        Figures figures = new Figures(shift);
        Mono<Void> tasks = Mono.defer(this::tasks);
        for (Metrics metrics : shift.request.alerting().metrics()) {
            Mono<Void> inner = tasks;
            tasks = Mono.usingWhen(
                    Mono.fromCallable(() -> metrics.publish(figures)).subscribeOn(threads),
                    published -> inner,
                    published -> Mono.fromCallable(() -> {
                                published.close();
                                return true;
                            })
                            .subscribeOn(threads)
                            .onErrorComplete());
        }
        return Mono.firstWithSignal(shift.ending(), shift.lookout.look()).then(tasks);
    }

    private Mono<Void> tasks() {
        if (shift.lookout.loaded()) {
            shift.herald.log("Scheduled: "
                    + shift.request.tasks().stream().map(this::outlook).collect(Collectors.joining(", ")) + ".");
        }
        Follower follower = new Follower(shift);
        boolean follows = shift.request.follow();
        return Mono.firstWithSignal(
                shift.lookout.keepLooking(),
                Mono.when(
                        follows ? follower.run() : Mono.empty(),
                        new Runner(shift, follows ? follower.headStart() : Mono.empty()).run()));
    }

    private String outlook(Task task) {
        if (task == Task.FOLLOW) {
            return "follow all the time";
        }
        Instant ready = shift.timetable.ready(task);
        return task.key() + (ready.isAfter(shift.time.now()) ? " at " + Herald.seconds(ready) : " is due");
    }
}
