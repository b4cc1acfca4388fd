package dev.shardkit.schedule;

import static java.util.Objects.requireNonNull;

import dev.shardkit.repository.ScheduleStore;
import dev.shardkit.support.JobListener;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Scheduler;

/** What the parts of one running scheduler share. */
final class Shift {
    final ScheduleRequest request;
    final Site site;
    final Time time;
    final Journal journal;
    final Herald herald;
    final Lookout lookout;
    final Timetable timetable;
    final Set<Task> running = ConcurrentHashMap.newKeySet();

    private final Sinks.Empty<Void> end = Sinks.empty();
    private volatile boolean over;

    /** @param threads for calling plugins */
    Shift(ScheduleRequest request, Site site, JobListener listener, Time time, Scheduler threads) {
        this.request = request;
        this.site = site;
        this.time = time;
        this.journal = new Journal(request, site, time);
        this.herald = new Herald(request.alerting(), listener, time, threads);
        this.lookout = new Lookout(site, journal, herald, time);
        this.timetable = new Timetable(request, journal::standing);
    }

    void end() {
        over = true;
        end.tryEmitEmpty();
    }

    boolean over() {
        return over;
    }

    /** Completes when the scheduler is asked to stop. */
    Mono<Void> ending() {
        return end.asMono();
    }

    /** A pause that a stop cuts short. */
    Mono<Void> pause(Duration length) {
        return Mono.firstWithSignal(ending(), time.pause(length));
    }

    void failed(Task task, Instant when, Throwable error) {
        Standing before = journal.change(task, standing -> standing.failed(when, herald.cause(error)));
        herald.failed(
                task.key(),
                task.words(),
                before.trouble(),
                requireNonNull(journal.standing(task).trouble()),
                task == Task.FOLLOW || timetable.ready(task).isBefore(time.now())
                        ? "It keeps trying."
                        : "The next try is at " + Herald.seconds(timetable.ready(task)) + ".");
    }

    /** The task's work is done as of that time, whether by a run of its own or not. */
    void covered(Task task, Instant start) {
        herald.recovered(
                task.key(),
                task.words(),
                journal.change(task, standing -> standing.covered(start)).trouble());
    }

    /** What cannot be stored is still known here, and is stored with the task's next run. */
    Mono<Void> save(ScheduleStore store, Task task) {
        return journal.save(store, task, null)
                .doOnError(error -> herald.log("Cannot note how " + task.words() + " went: " + herald.cause(error)))
                .onErrorComplete();
    }
}
