package dev.shardkit.it.reshard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.it.faults.Setup;
import dev.shardkit.reshard.Reshard;
import dev.shardkit.reshard.ReshardRequest;
import dev.shardkit.reshard.ReshardResult;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.Exceptions;
import reactor.core.publisher.Signal;

/**
 * Runs a job in this JVM, and does the test's part just before chosen steps, which wait for it. {@link #FENCING} is
 * announced on a thread that serves Reactor's timers, so a shardkit command that is run in this JVM there can deadlock.
 */
final class Steps implements JobListener {
    static final String CREATING = "Creating the shadow";
    static final String COPYING = "Copying";
    static final String INDEXING = "Building indexes";
    static final String COMPARING = "Comparing";
    static final String HOLDING = "Holding";
    static final String WAITING = "Waiting for a quiet moment";
    static final String STOPPING_MIGRATIONS = "Cutting over: stopping migrations";
    static final String FENCING = "Cutting over: fencing";
    static final String DRAINING = "Cutting over: draining";
    static final String RENAMING = "Cutting over: renaming";
    static final String LATE_WRITES = "Cutting over: applying late writes";
    static final String LIFTING = "Cutting over: lifting the fence";
    static final String FINISHING = "Cutting over: finishing";
    static final String UNDOING = "Undoing the cut-over";

    /** No phase, but the moment when a third of the bytes has been read. */
    static final String MID_COPY = "In mid-copy";

    private final Map<String, Runnable> actions = new ConcurrentHashMap<>();
    private final Map<String, Runnable> reactions = new ConcurrentHashMap<>();
    private final List<String> phases = new CopyOnWriteArrayList<>();
    private final List<String> notices = new CopyOnWriteArrayList<>();
    private final List<Throwable> failures = new CopyOnWriteArrayList<>();
    private final AtomicLong untilMidCopy = new AtomicLong(Long.MAX_VALUE);

    /** The action runs the first time that the job comes to this step, which it must. */
    Steps before(String step, Runnable action) {
        actions.put(step, action);
        return this;
    }

    /** The action runs each time that the job says this. */
    Steps onNotice(String words, Runnable action) {
        reactions.put(words, action);
        return this;
    }

    ReshardResult run(ReshardRequest request) {
        Signal<ReshardResult> end = Reshard.start(request, this).materialize().block(Setup.PATIENCE);
        if (!failures.isEmpty()) {
            throw new AssertionError("The test's own action failed, in " + phases, failures.get(0));
        }
        assertThat(actions.keySet())
                .as("steps not among %s, before %s", phases, end)
                .isEmpty();
        if (end.isOnError()) {
            throw Exceptions.propagate(end.getThrowable());
        }
        return end.get();
    }

    /** The message of a job that must stop. */
    String failure(ReshardRequest request) {
        ReshardResult result;
        try {
            result = run(request);
        } catch (ShardkitException stopped) {
            return stopped.getMessage();
        }
        throw new AssertionError("The job should have stopped, but gave " + result + " after " + notices);
    }

    /** The comparison mends what it finds, which would hide a fault in copying or double-writing. */
    void assertNothingToMend() {
        assertThat(notices).noneMatch(notice -> notice.contains("differs"));
    }

    List<String> phases() {
        return phases;
    }

    List<String> notices() {
        return notices;
    }

    @Override
    public void phase(String name, long totalBytes) {
        untilMidCopy.set(name.equals(COPYING) ? totalBytes / 3 : Long.MAX_VALUE);
        phases.add(name);
        act(actions.remove(name));
    }

    @Override
    public void advance(long bytes) {
        if (untilMidCopy.addAndGet(-Math.max(0, bytes)) < 0) {
            act(actions.remove(MID_COPY));
        }
    }

    @Override
    public void notice(String message) {
        notices.add(message);
        reactions.forEach((words, action) -> act(message.contains(words) ? action : null));
    }

    private void act(Runnable action) {
        try {
            if (action != null) {
                action.run();
            }
        } catch (RuntimeException | AssertionError failure) {
            failures.add(failure);
        }
    }
}
