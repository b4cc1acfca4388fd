package dev.shardkit.s3;

import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.s3.S3Client;

/**
 * Sends requests to one bucket, and sits out its failures. The SDK's own few retries bridge about a second, and a job
 * that has run for hours is worth waiting for much longer.
 */
final class Requests implements AutoCloseable {
    private static final long FIRST_PAUSE_MS = 100;
    private static final long LONGEST_PAUSE_MS = 10_000;

    private final Address address;
    private final long patienceNanos;
    private @Nullable Client client;

    /** Until then, silence most likely means a wrong setting, which should be reported at once. */
    private volatile boolean reached;

    /** Failures with no success between them. Requests share it, or each step of a clean-up would wait anew. */
    private record Outage(long since, long last) {}

    private volatile @Nullable Outage outage;

    Requests(Address address) {
        this.address = address;
        this.patienceNanos = address.patience().toNanos();
    }

    Address address() {
        return address;
    }

    synchronized Client client() {
        if (client == null) {
            client = Client.to(address);
        }
        return client;
    }

    /**
     * @param request must be safe to repeat
     * @throws Failure if it is refused, or has kept failing
     */
    <T> T send(Task task, String verb, String name, Function<S3Client, T> request) {
        Client connected = client();
        Long firstFailure = null;
        for (long pause = FIRST_PAUSE_MS; ; pause = Math.min(LONGEST_PAUSE_MS, 2 * pause)) {
            task.requireWanted();
            try {
                T answer = request.apply(connected.s3());
                answered();
                return answer;
            } catch (SdkException | UncheckedIOException | Keys.Unavailable | Failure.Improper error) {
                long now = System.nanoTime();
                firstFailure = firstFailure == null ? now : firstFailure;
                if (!passing(error) || Math.max(now - firstFailure, outageUntil(now)) >= patienceNanos) {
                    throw new Failure("Cannot " + verb + " " + address.locate(name), error, connected);
                }
            }
            task.pause(Duration.ofMillis(ThreadLocalRandom.current().nextLong(pause / 2, pause)));
        }
    }

    private boolean passing(RuntimeException error) {
        if (error instanceof AwsServiceException answer) {
            if (Failure.passing(answer)) {
                return true;
            }
            answered();
            return false;
        }
        return error instanceof UncheckedIOException || (reached && !(error instanceof Failure.Improper));
    }

    private void answered() {
        reached = true;
        outage = null;
    }

    /** Notes a failure, and gives the length of the outage so far. After a long quiet, a failure begins a new one. */
    private long outageUntil(long now) {
        Outage known = outage;
        long since = known == null || now - known.last() > patienceNanos ? now : known.since();
        outage = new Outage(since, now);
        return now - since;
    }

    @Override
    public synchronized void close() {
        if (client != null) {
            client.close();
        }
    }
}
