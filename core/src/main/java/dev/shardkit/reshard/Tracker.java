package dev.shardkit.reshard;

import dev.shardkit.support.JobListener;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import reactor.core.publisher.Mono;

/** Passes a job's progress on to its listener, and keeps the latest for {@code status}. */
final class Tracker implements JobListener {
    private final JobListener listener;
    private final Set<String> said = ConcurrentHashMap.newKeySet();
    private Phase phase = Phase.PREPARING;
    private long total;
    private long done;
    private long skipped;
    private long startedAt;

    Tracker(JobListener listener) {
        this.listener = listener;
    }

    /** Begins a phase when it is subscribed to. */
    Mono<Void> enter(Phase next, String name, long totalBytes) {
        return Mono.fromRunnable(() -> {
            synchronized (this) {
                phase = next;
                total = totalBytes;
                done = 0;
                skipped = -1;
                startedAt = System.nanoTime();
            }
            listener.phase(name, totalBytes);
        });
    }

    Mono<Void> cuttingOver(String step) {
        return enter(Phase.CUTTING_OVER, "Cutting over: " + step, 0);
    }

    @Override
    public void phase(String name, long totalBytes) {
        listener.phase(name, totalBytes);
    }

    @Override
    public void advance(long bytes) {
        synchronized (this) {
            done += bytes;
        }
        listener.advance(bytes);
    }

    /** Corrects the count, after a slice that was tried again or that an earlier run had done. */
    synchronized void reached(long bytes) {
        skipped = skipped < 0 ? bytes : skipped;
        advance(bytes - done);
    }

    /** Each is said once. */
    @Override
    public void notice(String message) {
        if (said.add(message)) {
            listener.notice(message);
        }
    }

    synchronized ReshardStatus.Progress progress(boolean throttled, Duration lag, long pendingKeys) {
        long worked = done - Math.max(0, skipped);
        Duration left = total > 0 && worked > 0
                ? Duration.ofNanos(
                        (long) ((double) (System.nanoTime() - startedAt) * Math.max(0, total - done) / worked))
                : null;
        return new ReshardStatus.Progress(phase, Math.min(done, total), total, throttled, lag, pendingKeys, left);
    }
}
