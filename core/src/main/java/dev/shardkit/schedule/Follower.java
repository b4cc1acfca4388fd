package dev.shardkit.schedule;

import dev.shardkit.repository.ScheduleStore;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.publisher.Mono;

/** Keeps {@code follow} running in one of the schedulers, and judges it by what reaches the repository. */
final class Follower {
    private static final Duration JUDGE_EVERY = Duration.ofSeconds(10);
    private static final Duration STALL = Duration.ofMinutes(5);
    private static final Duration HEAD_START = Duration.ofSeconds(30);

    /** The oplog does not wait. */
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(1);

    private final Shift shift;
    private final Time time;
    private final Lease lease;
    private final AtomicInteger failures = new AtomicInteger();
    private volatile boolean inPlace;
    private volatile boolean wanted;
    private volatile boolean failedHere;
    private volatile Instant recorded = Instant.EPOCH;
    private volatile Duration movedAt = Duration.ZERO;

    Follower(Shift shift) {
        this.shift = shift;
        this.time = shift.time;
        this.lease = new Lease(time);
    }

    /** Ends after a stop, and never fails. */
    Mono<Void> run() {
        return time.until(() -> shift.over() || shift.lookout.loaded())
                .thenMany(Mono.defer(this::step).repeat(() -> !shift.over()))
                .then();
    }

    /** Gives the recording a chance to begin. One that began during the first backup would not join on to it. */
    Mono<Void> headStart() {
        return Mono.defer(() -> {
            int before = failures.get();
            wanted = !inPlace;
            return time.pause(HEAD_START, () -> inPlace || failures.get() != before || shift.over());
        });
    }

    private Mono<Void> step() {
        if (shift.over()) {
            return Mono.empty();
        }
        wanted = false;
        return (shift.journal.identified()
                        ? Mono.<Void>empty()
                        : Mono.firstWithSignal(shift.ending(), shift.journal.identify()))
                .then(Mono.defer(() -> shift.over()
                        ? Mono.empty()
                        : shift.site.open(store ->
                                lease.holding(store, "follow-" + shift.journal.series(), lost -> follow(store, lost)))))
                .flatMap(held -> held ? rest() : standBy())
                .onErrorResume(error -> {
                    failed(error);
                    return rest();
                });
    }

    private Mono<Void> standBy() {
        // At the first refusal the other may have stepped back as well.
        inPlace = lease.refusals() > 2;
        if (lease.refusals() == 3) {
            shift.herald.log("Another scheduler is recording the changes. This one stands by.");
        }
        if (inPlace && failedHere) {
            failedHere = false;
            shift.covered(Task.FOLLOW, shift.journal.standing(Task.FOLLOW).latest());
        }
        return shift.pause(lease.patience());
    }

    private Mono<Void> rest() {
        Standing.Trouble trouble = shift.journal.standing(Task.FOLLOW).trouble();
        Duration pause = shift.request.backoff().after(trouble == null ? 1 : trouble.count());
        return time.pause(Collections.min(List.of(pause, LONGEST_PAUSE)), () -> shift.over() || wanted);
    }

    private Mono<Void> follow(ScheduleStore store, Mono<Void> lost) {
        JobListener listener = new JobListener() {
            @Override
            public void notice(String message) {
                inPlace = true;
                shift.herald.log(message);
            }
        };
        inPlace = false;
        recorded = survey().recorded();
        movedAt = time.steady();
        shift.running.add(Task.FOLLOW);
        Mono<Void> judging = time.pause(JUDGE_EVERY)
                .then(Mono.defer(() -> judge(store)))
                .repeat()
                .then();
        return Mono.firstWithSignal(shift.site.follow(listener, shift.ending()), lost, judging)
                .doOnTerminate(() -> shift.running.remove(Task.FOLLOW))
                .onErrorResume(error -> {
                    failed(error);
                    return shift.save(store, Task.FOLLOW);
                });
    }

    /** Follow sits out most faults without ending, so its being alive says little. */
    private Mono<Void> judge(ScheduleStore store) {
        Survey survey = survey();
        Standing.Trouble trouble = shift.journal.standing(Task.FOLLOW).trouble();
        boolean moved = survey.recorded().isAfter(recorded);
        if (moved) {
            recorded = survey.recorded();
            movedAt = time.steady();
        }
        String problem;
        if (moved && survey.gap() != null) {
            problem = "Changes are recorded, but no time after " + survey.restorable()
                    + " can be restored whole until the next backup: " + survey.gap();
        } else if (time.steady().minus(movedAt).compareTo(STALL) >= 0) {
            problem = "Nothing has been recorded for " + STALL.toMinutes() + " minutes or more. The log says why.";
        } else if (moved && trouble != null) {
            shift.covered(Task.FOLLOW, trouble.last());
            return shift.save(store, Task.FOLLOW);
        } else {
            return Mono.empty();
        }
        if (trouble != null && time.now().isBefore(trouble.last().plus(STALL))) {
            return Mono.empty();
        }
        shift.failed(Task.FOLLOW, time.now(), new ShardkitException(problem));
        return shift.save(store, Task.FOLLOW);
    }

    private void failed(Throwable error) {
        inPlace = false;
        failedHere = true;
        failures.incrementAndGet();
        if (shift.over()) {
            shift.herald.log(shift.herald.cause(error));
        } else {
            shift.failed(Task.FOLLOW, time.now(), error);
        }
    }

    private Survey survey() {
        return shift.lookout.survey().orElse(Survey.EMPTY);
    }
}
