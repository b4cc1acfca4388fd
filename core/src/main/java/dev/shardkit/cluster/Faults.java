package dev.shardkit.cluster;

import com.mongodb.MongoConnectionPoolClearedException;
import com.mongodb.MongoCredential;
import com.mongodb.MongoException;
import com.mongodb.MongoSecurityException;
import com.mongodb.MongoSocketException;
import com.mongodb.MongoTimeoutException;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import reactor.util.retry.Retry;
import reactor.util.retry.RetryBackoffSpec;

/** Which failures pass by themselves, how long to keep trying, and what to tell the operator about the others. */
public final class Faults {
    /** Unreachable hosts, elections, shutdowns, killed cursors, busy locks and stale routing. */
    private static final Set<Integer> PASSING = Set.of(
            6, 7, 24, 43, 46, 63, 64, 89, 91, 112, 117, 133, 134, 136, 150, 189, 202, 237, 249, 262, 279, 317, 358, 384,
            9001, 10107, 11600, 11602, 13388, 13435, 13436);

    private Faults() {}

    public static boolean passing(Throwable error) {
        if (error instanceof MongoSecurityException) {
            return error.getCause() != null && passing(error.getCause());
        }
        if (error instanceof ServerError refusal) {
            return PASSING.contains(refusal.code()) && !lacksSecondary(refusal);
        }
        return error instanceof MongoSocketException
                || error instanceof MongoTimeoutException
                || error instanceof MongoConnectionPoolClearedException
                || error instanceof TimeoutException
                || (error instanceof MongoException driver && PASSING.contains(driver.getCode()));
    }

    /** A router says so only after 15 s of looking, and no election makes a secondary. */
    private static boolean lacksSecondary(ServerError refusal) {
        return refusal.code() == ServerError.NO_MEMBER_FITS
                && Words.message(refusal).contains("\"secondary\"");
    }

    /** Keeps trying for long enough to sit out an election. */
    public static Retry retry() {
        return retry(10, Faults::passing);
    }

    public static RetryBackoffSpec retry(int times, Predicate<Throwable> when) {
        return Retry.backoff(times, Duration.ofMillis(100))
                .maxBackoff(Duration.ofSeconds(5))
                .filter(when)
                .onRetryExhaustedThrow((spec, signal) -> signal.failure());
    }

    /** Java's own words for a certificate that it rejects do not say whose it is, or that it is one. */
    static String whyUnreachable(Throwable error) {
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof CertificateException) {
                return "its certificate is not trusted, as it must be valid for that name and signed by an authority in --tls-ca-file: "
                        + Words.reason(error);
            }
        }
        return Words.reason(error);
    }

    /** Every error that leaves a job passes through here. */
    public static Throwable explain(Throwable error) {
        if (error instanceof MongoSecurityException refused && refused.getCredential() != null) {
            MongoCredential login = refused.getCredential();
            return new ShardkitException(
                    "Cannot log in as " + Objects.toString(login.getUserName(), "the certificate's subject")
                            + " on the database " + login.getSource()
                            + ". Check the user name, password and authSource.",
                    error);
        }
        if (error instanceof MongoTimeoutException || error instanceof MongoSocketException) {
            return new ShardkitException(
                    "Cannot reach the server: " + error.getMessage()
                            + ". Check that it runs, then run the command again.",
                    error);
        }
        if (error instanceof TimeoutException) {
            return new ShardkitException(
                    "A server stopped answering. Check that every replica set has a primary and a majority, then run the command again.",
                    error);
        }
        return error instanceof MongoException
                ? new ShardkitException("The driver reports: " + error.getMessage(), error)
                : error;
    }
}
