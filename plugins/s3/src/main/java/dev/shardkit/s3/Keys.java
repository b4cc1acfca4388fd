package dev.shardkit.s3;

import dev.shardkit.support.Words;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.auth.credentials.ProfileCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.profiles.ProfileFileSupplier;
import software.amazon.awssdk.utils.SdkAutoCloseable;

/** The SDK's credentials, with a short reason when there are none, and kept out of messages. */
final class Keys implements AwsCredentialsProvider, AutoCloseable {
    /** Shorter words are no keys, and taking them out would only garble a message. */
    private static final int SHORTEST_SECRET = 6;

    /** No source has given any. */
    static final class Unavailable extends RuntimeException {
        Unavailable(String message) {
            super(message);
        }
    }

    private final Settings settings;
    private final AwsCredentialsProvider source;
    private volatile @Nullable AwsCredentials last;

    Keys(Settings settings) {
        this.settings = settings;
        // As with the AWS command line's --profile, a profile that is named for this use comes before the environment.
        this.source = settings.address().option("profile").isPresent()
                ? ProfileCredentialsProvider.builder()
                        .profileFile(ProfileFileSupplier.defaultSupplier())
                        .profileName(settings.profile())
                        .build()
                : DefaultCredentialsProvider.builder()
                        .profileFile(ProfileFileSupplier.defaultSupplier())
                        .profileName(settings.profile())
                        .build();
    }

    @Override
    public AwsCredentials resolveCredentials() {
        try {
            AwsCredentials found = source.resolveCredentials();
            last = found;
            return found;
        } catch (RuntimeException failure) {
            throw new Unavailable("no AWS credentials were found"
                    + reason(failure).map(reason -> " (" + reason + ")").orElse("")
                    + ". Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or give the machine a role");
        }
    }

    /**
     * A chain reports on every source. Only one that has been set up is of interest. Causes are left out, as that of a
     * credential process quotes its output.
     */
    private Optional<String> reason(RuntimeException failure) {
        String message = Words.message(failure);
        int list = message.indexOf("]) : [");
        if (!(failure instanceof SdkClientException) || list < 0) {
            return Optional.of(message);
        }
        return configuredSource()
                .flatMap(name -> List.of(message.substring(list + "]) : [".length(), message.length() - 1)
                                .split(", (?=\\w+CredentialsProvider\\()", -1))
                        .stream()
                        .filter(report -> report.startsWith(name) && report.contains("): "))
                        .map(report -> report.substring(report.indexOf("): ") + "): ".length()))
                        .findFirst());
    }

    private Optional<String> configuredSource() {
        return Settings.variable("AWS_WEB_IDENTITY_TOKEN_FILE")
                .map(set -> "WebIdentityToken")
                .or(() -> Settings.variable("AWS_CONTAINER_CREDENTIALS_FULL_URI")
                        .or(() -> Settings.variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"))
                        .map(set -> "Container"))
                .or(() -> settings.profiles().profile(settings.profile()).map(found -> "Profile"));
    }

    /** Some stores quote the request in an error. */
    String redact(String text) {
        AwsCredentials keys = last;
        if (keys == null) {
            return text;
        }
        String token = keys instanceof AwsSessionCredentials session ? session.sessionToken() : "";
        String clean = text;
        for (String secret : List.of(token, keys.secretAccessKey(), keys.accessKeyId())) {
            clean = secret.length() < SHORTEST_SECRET ? clean : clean.replace(secret, "***");
        }
        return clean;
    }

    @Override
    public void close() {
        if (source instanceof SdkAutoCloseable closeable) {
            closeable.close();
        }
    }
}
