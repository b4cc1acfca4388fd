package dev.shardkit.it.reshard;

import static com.mongodb.client.model.Filters.eq;
import static dev.shardkit.it.faults.Setup.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoException;
import dev.shardkit.it.Raw;
import dev.shardkit.it.reshard.Clerk.Write;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * An application that goes on through a resharding: writers that record what was acknowledged, and a reader that must
 * never find the collection missing or partial. Any error that the docs do not tell applications to expect fails the test.
 */
final class Ledger implements AutoCloseable {
    static final String HASHED = "{a: 'hashed'}";
    static final String RANGED = "{b: 1}";
    static final String COMPOUND = "{b: 1, a: 'hashed'}";

    /** Bytes a second at which copying the ledger takes about two seconds. */
    static final long SLOW_RATE = 400_000;

    private static final int CLERKS = 3;
    private static final Duration WRITE_PAUSE = Duration.ofMillis(30);
    private static final Duration READ_PAUSE = Duration.ofMillis(50);
    private static final Duration PROMISED_RETURN = Duration.ofSeconds(10);
    private static final String MOVE_FAILED = "would move shards and that transaction failed";
    private static final int DUPLICATE_KEY = 11000;
    private static final int CURSOR_KILLED = 175;

    private final Subject subject;
    private final List<Clerk> clerks;
    private final List<CompletableFuture<Void>> threads = new ArrayList<>();
    private final Set<Write> acknowledged = ConcurrentHashMap.newKeySet();
    private final AtomicLong reads = new AtomicLong();
    private final AtomicLong latestAcceptedStart = new AtomicLong(System.nanoTime());
    private volatile boolean orphans;
    private volatile boolean closed;

    /** Fills the collection, sharded or not, and starts the traffic. */
    Ledger(Subject subject) {
        this.subject = subject;
        subject.db().index(Subject.NAME, "{key: {fixed: 1}, name: 'fixed'}");
        clerks = IntStream.range(0, CLERKS)
                .mapToObj(number -> new Clerk(subject, number))
                .toList();
        clerks.forEach(clerk -> repeat(() -> write(clerk), WRITE_PAUSE));
        repeat(this::read, READ_PAUSE);
    }

    /** On a collection that is sharded by {@link #HASHED}. */
    static Ledger hashed(Subject subject) {
        subject.db().shard(Subject.NAME, HASHED);
        return new Ledger(subject);
    }

    /** For a test that migrates chunks: a shard refuses an {@code _id} of which it still has an orphan. */
    void expectOrphans() {
        orphans = true;
    }

    /** Returns once a write of every kind has been acknowledged since the call. */
    void awaitEveryKindOfWrite() {
        await(EnumSet.allOf(Write.class));
    }

    /** The one kind that passes a fence. */
    void awaitDelete() {
        await(EnumSet.of(Write.DELETE));
    }

    /** Strikes, and requires that a write which a fence would refuse succeeds within ten seconds. */
    void assertWritesReturnAfter(Runnable fault) {
        long struckAt = System.nanoTime();
        fault.run();
        eventually().until(() -> failed() || latestAcceptedStart.get() - struckAt > 0);
        rethrow();
        assertThat(Duration.ofNanos(System.nanoTime() - struckAt))
                .as("the time until writes came back")
                .isLessThan(PROMISED_RETURN);
    }

    /** Lets the traffic prove that the collection takes writes, stops it, and compares. */
    void assertResharded(String key) {
        awaitEveryKindOfWrite();
        close();
        assertThat(reads).hasPositiveValue();
        subject.assertResharded(
                key,
                clerks.stream()
                        .flatMap(clerk -> clerk.documents().stream())
                        .map(Raw::new)
                        .toList());
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            eventually().until(() -> threads.stream().allMatch(CompletableFuture::isDone));
            rethrow();
        }
    }

    private void await(Set<Write> kinds) {
        acknowledged.clear();
        eventually().until(() -> failed() || acknowledged.containsAll(kinds));
        rethrow();
    }

    private void write(Clerk clerk) {
        Write write = clerk.choose();
        long start = System.nanoTime();
        try {
            clerk.write(write);
        } catch (MongoException error) {
            if (unapplied(write, error)) {
                return;
            }
            throw new AssertionError(write + " got an error that applications are not told to expect", error);
        }
        acknowledged.add(write);
        if (write != Write.DELETE) {
            latestAcceptedStart.accumulateAndGet(start, Math::max);
        }
    }

    /** A document that changes shards does so in a transaction, which fails if it meets a migration or a rename. */
    private boolean unapplied(Write write, MongoException error) {
        return Refusal.is(error)
                || (orphans && error.getCode() == DUPLICATE_KEY)
                || error.hasErrorLabel(MongoException.TRANSIENT_TRANSACTION_ERROR_LABEL)
                || ((write == Write.CHANGE_A || write == Write.CHANGE_B)
                        && error.getMessage().contains(MOVE_FAILED));
    }

    private void read() {
        try {
            assertThat(subject.collection().countDocuments(eq("fixed", 1)))
                    .as("what a reader found of the documents that are never deleted")
                    .isEqualTo(CLERKS * Clerk.FIXED);
            reads.incrementAndGet();
        } catch (MongoException error) {
            if (error.getCode() != CURSOR_KILLED) {
                throw error;
            }
        }
    }

    private void repeat(Runnable step, Duration pause) {
        threads.add(CompletableFuture.runAsync(
                () -> {
                    while (!closed) {
                        step.run();
                        LockSupport.parkNanos(pause.toNanos());
                    }
                },
                task -> new Thread(task).start()));
    }

    private boolean failed() {
        return threads.stream().anyMatch(CompletableFuture::isCompletedExceptionally);
    }

    private void rethrow() {
        try {
            threads.stream().filter(CompletableFuture::isDone).forEach(CompletableFuture::join);
        } catch (CompletionException failure) {
            throw new AssertionError("The application failed", failure.getCause());
        }
    }
}
