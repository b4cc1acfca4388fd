package dev.shardkit.s3;

import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.net.UnknownHostException;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.awscore.exception.AwsServiceException;

/** A request that has failed for good. It has no cause, since the SDK's exceptions quote whatever the server says. */
final class Failure extends ShardkitException {
    private static final int LONGEST_QUOTE = 300;

    /** Refusals that are about one try: the body was slow or damaged on its way, or the store wants a slower pace. */
    private static final Set<String> PASSING = Set.of(
            "RequestTimeout",
            "IncompleteBody",
            "BadDigest",
            "XAmzContentSHA256Mismatch",
            "OperationAborted",
            "SlowDown",
            "InternalError");

    private final int status;
    private final String code;

    /** An answer that S3 would not give, and that asking again will not change. */
    static final class Improper extends RuntimeException {
        Improper(String message) {
            super(message);
        }
    }

    /** @param what as in "Cannot read s3://bucket/key" */
    Failure(String what, RuntimeException error, Client client) {
        super(what + ": " + client.keys().redact(explain(error, client)) + ".");
        this.status = error instanceof AwsServiceException answer ? answer.statusCode() : 0;
        this.code = error instanceof AwsServiceException answer ? code(answer) : "";
    }

    /** The HTTP status, or 0 if there was no answer. */
    int status() {
        return status;
    }

    boolean is(String errorCode) {
        return code.equals(errorCode);
    }

    /** Whether the store's answer may be different next time. An error can also come in the body of a 200. */
    static boolean passing(AwsServiceException answer) {
        int status = answer.statusCode();
        return (status >= 500 && status != 501) || status == 408 || status == 429 || PASSING.contains(code(answer));
    }

    private static String explain(RuntimeException error, Client client) {
        if (error instanceof AwsServiceException answer) {
            return explain(answer, client);
        }
        if (error instanceof Improper || error instanceof Keys.Unavailable) {
            return Words.message(error);
        }
        String reason = causedBy(error, UnknownHostException.class) ? "its host name is unknown" : Words.reason(error);
        return "no usable answer came from " + client.server() + " (" + quote(reason, client) + "). "
                + (causedBy(error, SSLException.class)
                        ? "Check that it speaks https, and name a private certificate authority in AWS_CA_BUNDLE"
                        : "Check the endpoint (AWS_ENDPOINT_URL) and the network");
    }

    private static String explain(AwsServiceException answer, Client client) {
        Optional<AwsErrorDetails> details = Optional.ofNullable(answer.awsErrorDetails());
        Optional<String> elsewhere = details.map(AwsErrorDetails::sdkHttpResponse)
                .flatMap(response -> response.firstMatchingHeader("x-amz-bucket-region"))
                .filter(region -> !region.equals(client.region()) && answer.statusCode() <= 400);
        if (elsewhere.isPresent()) {
            return "the bucket is in " + elsewhere.get() + ", not in " + client.region() + ". Set AWS_REGION="
                    + elsewhere.get();
        }
        String code = code(answer);
        return client.server() + " answered " + (answer.statusCode() + " " + code).strip()
                + details.map(AwsErrorDetails::errorMessage)
                        .map(message -> " (" + quote(message, client) + ")")
                        .orElse("")
                + ". " + advice(answer, code);
    }

    private static String advice(AwsServiceException answer, String code) {
        return switch (code) {
            case "NoSuchBucket" -> "Check the bucket's name, or create it";
            case "InvalidAccessKeyId" -> "Check AWS_ACCESS_KEY_ID, or the profile, and the endpoint";
            case "SignatureDoesNotMatch" -> "Check AWS_SECRET_ACCESS_KEY, or the profile";
            case "ExpiredToken", "InvalidToken", "InvalidTokenId" ->
                "Renew the credentials, and check AWS_SESSION_TOKEN";
            case "AuthorizationHeaderMalformed", "InvalidRegion" -> "Check AWS_REGION";
            case "RequestTimeTooSkewed" -> "Set this machine's clock";
            case "InvalidObjectState" -> "Bring the object back from its archive storage class first";
            case "NoSuchUpload" -> "Something else has aborted the upload. Run the command again";
            default ->
                answer.statusCode() == 403
                        ? "Check the credentials, and grant the permissions in docs/s3.md"
                        : passing(answer)
                                ? "Check the store, then run the command again"
                                : "Check the location and the endpoint";
        };
    }

    private static String code(AwsServiceException answer) {
        return Optional.ofNullable(answer.awsErrorDetails())
                .map(AwsErrorDetails::errorCode)
                .orElse("");
    }

    /** Redacted before it is cut, or half a key would stay. */
    private static String quote(String said, Client client) {
        String line =
                client.keys().redact(said).replaceAll("[\\s\\p{Cntrl}]+", " ").replaceFirst("[. ]+$", "");
        return line.length() > LONGEST_QUOTE ? line.substring(0, LONGEST_QUOTE) + "..." : line;
    }

    private static boolean causedBy(Throwable error, Class<? extends Throwable> type) {
        return Stream.iterate(error, Objects::nonNull, Throwable::getCause).anyMatch(type::isInstance);
    }
}
