package dev.shardkit.cli;

import dev.shardkit.support.JobListener;
import dev.shardkit.support.Words;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.Disposable;
import reactor.core.scheduler.Schedulers;

/** Shows how a job is going: a bar on a terminal, and elsewhere a plain line now and then. */
final class Progress implements JobListener, AutoCloseable {
    private static final Duration REDRAW = Duration.ofMillis(200);
    private static final Duration PLAIN_LINE = Duration.ofSeconds(10);
    private static final int BAR = 20;
    private static final String NO_WRAP = "\u001b[?7l";
    private static final String WRAP = "\u001b[?7h";
    private static final String CLEAR_LINE = "\r\u001b[K";

    private final Console console;
    private final AtomicLong done = new AtomicLong();
    private final CountDownLatch ended = new CountDownLatch(1);
    private final Disposable ticks;
    private String phase = "";
    private long total;
    private long startedAt;

    Progress(Console console) {
        this.console = console;
        long period = (console.terminal() ? REDRAW : PLAIN_LINE).toMillis();
        this.ticks = Schedulers.single().schedulePeriodically(this::draw, period, period, TimeUnit.MILLISECONDS);
    }

    @Override
    public synchronized void phase(String name, long totalBytes) {
        phase = name;
        total = totalBytes;
        startedAt = System.nanoTime();
        done.set(0);
    }

    @Override
    public void advance(long bytes) {
        done.addAndGet(bytes);
    }

    @Override
    public synchronized void notice(String message) {
        clear();
        console.note("Note: " + message);
    }

    @Override
    public void ended() {
        ended.countDown();
    }

    void awaitEnd(Duration limit) {
        try {
            if (!ended.await(limit.toMillis(), TimeUnit.MILLISECONDS)) {
                notice("The clean-up is taking too long. The next run will finish it.");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        close();
    }

    @Override
    public synchronized void close() {
        ticks.dispose();
        clear();
        phase = "";
    }

    private synchronized void draw() {
        if (phase.isEmpty()) {
            return;
        }
        String line =
                line(phase, done.get(), total, Duration.ofNanos(System.nanoTime() - startedAt), console.terminal());
        if (console.terminal()) {
            console.err().print(CLEAR_LINE + NO_WRAP + Console.printable(line) + WRAP);
            console.err().flush();
        } else {
            console.note(line);
        }
    }

    private void clear() {
        if (console.terminal()) {
            console.err().print(CLEAR_LINE);
            console.err().flush();
        }
    }

    static String line(String phase, long done, long total, Duration elapsed, boolean bar) {
        if (total <= 0 || done <= 0) {
            return phase + " " + clock(elapsed.toSeconds());
        }
        double share = Math.min(1, (double) done / total);
        double rate = done * 1000.0 / Math.max(1, elapsed.toMillis());
        int filled = (int) (share * BAR);
        return phase + " " + (bar ? "[" + "#".repeat(filled) + "-".repeat(BAR - filled) + "] " : "")
                + (int) (share * 100) + "% " + Words.size(done)
                + (share < 1
                        ? ", " + Words.size((long) rate) + "/s, " + clock((long) Math.ceil((total - done) / rate))
                                + " left"
                        : ", finishing " + clock(elapsed.toSeconds()));
    }

    static String clock(long seconds) {
        return seconds < 3600
                ? String.format(Locale.ROOT, "%d:%02d", seconds / 60, seconds % 60)
                : String.format(Locale.ROOT, "%d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
}
