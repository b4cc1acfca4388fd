package dev.shardkit.schedule;

import dev.shardkit.repository.ScheduleStore;
import dev.shardkit.schedule.Timetable.Turn;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Runs the tasks that are due, one at a time, under the repository's one lease for runs. */
final class Runner {
    private static final Duration REPLAN = Duration.ofMinutes(1);
    private static final Duration CLEAN_UP_LIMIT = Duration.ofMinutes(10);

    private final Shift shift;
    private final Time time;
    private final Mono<Void> beforeBackup;
    private final Lease lease;

    private static final class Stopped extends RuntimeException {}

    Runner(Shift shift, Mono<Void> beforeBackup) {
        this.shift = shift;
        this.time = shift.time;
        this.beforeBackup = beforeBackup;
        this.lease = new Lease(time);
    }

    /** Ends after a stop, and never fails. */
    Mono<Void> run() {
        return time.until(() -> shift.over() || shift.lookout.loaded())
                .thenMany(Mono.defer(this::step).repeat(() -> !shift.over()))
                .then();
    }

    private Mono<Void> step() {
        Instant now = time.now();
        Optional<Turn> next = shift.timetable.next(now);
        Instant at = next.map(Turn::at).orElse(Instant.MAX);
        if (shift.over() || at.isAfter(now)) {
            return time.pause(REPLAN, () -> shift.over() || !at.isAfter(time.now()));
        }
        Task task = next.orElseThrow().task();
        return shift.site
                .open(store -> lease.holding(store, "run", lost -> takeTurn(store, lost)))
                .flatMap(held -> held ? shift.pause(Duration.ZERO) : waitForOther(task))
                .onErrorResume(error -> Mono.fromRunnable(() -> shift.failed(task, time.now(), error)));
    }

    private Mono<Void> waitForOther(Task task) {
        if (lease.refusals() == 1) {
            shift.herald.log("Another scheduler is at work in this repository, so " + task.words() + " waits.");
        }
        return shift.pause(lease.patience());
    }

    /** What is due is decided again, since the lease's last holder may have done it. */
    private Mono<Void> takeTurn(ScheduleStore store, Mono<Void> lost) {
        Mono<Optional<Throwable>> unreachable = Mono.firstWithSignal(shift.ending(), shift.journal.identify())
                .thenReturn(Optional.<Throwable>empty())
                .onErrorResume(error -> Mono.just(Optional.of(error)));
        return unreachable.flatMap(down -> shift.journal
                .load(store)
                .flatMap(killed -> noteKilled(store, killed))
                .then(Mono.defer(() -> Mono.justOrEmpty(shift.timetable.next(time.now()))))
                .filter(turn -> !shift.over() && !turn.at().isAfter(time.now()))
                .map(Turn::task)
                .flatMap(task -> attempt(store, task, task.isBackup() ? down : Optional.empty(), lost)));
    }

    /** Otherwise a run that always dies, as for want of memory, would never be reported. */
    private Mono<Void> noteKilled(ScheduleStore store, Map<Task, Instant> killed) {
        return Flux.fromIterable(killed.entrySet())
                .doOnNext(
                        run -> shift.failed(
                                run.getKey(),
                                run.getValue(),
                                new ShardkitException(
                                        "The run that began at " + Herald.seconds(run.getValue())
                                                + " left no result: its scheduler was killed, ran out of memory or lost the repository.")))
                .concatMap(run -> shift.save(store, run.getKey()))
                .then();
    }

    private Mono<Void> attempt(ScheduleStore store, Task task, Optional<Throwable> obstacle, Mono<Void> lost) {
        Mono<Void> work = Mono.defer(() -> {
            Instant start = time.now();
            shift.herald.log("Starting " + task.words() + ".");
            shift.running.add(task);
            return shift.journal
                    .save(store, task, start)
                    .then(task.isBackup() ? beforeBackup : Mono.empty())
                    .then(execute(task, lost))
                    .doOnTerminate(() -> shift.running.remove(task))
                    .flatMap(outcome -> succeeded(store, task, start, outcome));
        });
        return obstacle.map(Mono::<Void>error)
                .orElse(work)
                .doOnError(error -> {
                    if (error instanceof Stopped) {
                        shift.herald.log("Stopped " + task.words() + ". It is made up at the next start.");
                    } else {
                        shift.failed(task, time.now(), error);
                    }
                })
                .onErrorResume(error -> shift.save(store, task))
                .doOnTerminate(shift.lookout::lookSoon);
    }

    /** A run that is cut short has cleaned up before this ends, so that the next cannot overlap it. */
    private Mono<Site.Outcome> execute(Task task, Mono<Void> lost) {
        Sinks.Empty<Void> ended = Sinks.empty();
        AtomicBoolean cancelled = new AtomicBoolean();
        JobListener listener = new JobListener() {
            @Override
            public void notice(String message) {
                shift.herald.log(message);
            }

            @Override
            public void ended() {
                ended.tryEmitEmpty();
            }
        };
        Mono<Site.Outcome> cutShort = Mono.firstWithSignal(
                        shift.ending().then(Mono.error(Stopped::new)), lost, overTime())
                .then(Mono.never());
        return Mono.firstWithSignal(
                        cutShort,
                        Mono.defer(() -> shift.site.run(task, listener)).doOnCancel(() -> cancelled.set(true)))
                .onErrorResume(error -> (cancelled.get()
                                ? Mono.firstWithSignal(ended.asMono(), time.pause(CLEAN_UP_LIMIT))
                                : Mono.empty())
                        .then(Mono.error(error)));
    }

    private Mono<Void> overTime() {
        Duration limit = shift.request.timeLimit();
        return limit == null
                ? Mono.never()
                : time.pause(limit)
                        .then(Mono.error(() ->
                                new ShardkitException("It was stopped at the time-limit of " + span(limit) + ".")));
    }

    /** A full backup does an incremental one's work too. */
    private Mono<Void> succeeded(ScheduleStore store, Task task, Instant start, Site.Outcome outcome) {
        Standing.Run run = new Standing.Run(start, time.now(), outcome.bytes());
        shift.herald.log("Finished " + task.words() + " in " + span(Duration.between(start, run.end())) + ". "
                + outcome.summary());
        return Flux.fromIterable(shift.request.tasks())
                .filter(each ->
                        each == task || each == outcome.did() || (each == Task.INCREMENTAL && task == Task.FULL))
                .doOnNext(each -> {
                    shift.covered(each, start);
                    if (each == task || each == outcome.did()) {
                        shift.journal.change(each, standing -> standing.succeeded(run));
                    }
                })
                .concatMap(each -> shift.save(store, each))
                .then();
    }

    private static String span(Duration length) {
        return Duration.ofSeconds(length.toSeconds()).toString().substring(2).toLowerCase(Locale.ROOT);
    }
}
