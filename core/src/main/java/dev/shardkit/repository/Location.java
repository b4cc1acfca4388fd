package dev.shardkit.repository;

import dev.shardkit.support.ShardkitException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where a repository is, and what opens it.
 *
 * @param text a folder, or a location that a plugin knows
 * @param passphrase needed for an encrypted repository, and refused for any other. A repository that is made with one is encrypted
 */
public record Location(String text, @Nullable Passphrase passphrase) {
    /** A URL with a slash or its colon left out. */
    private static final Pattern NEARLY_URL =
            Pattern.compile("(?is)(?:[a-z][a-z0-9+]+:(?:/(?!/)|\\\\)|s3:(?!//)|s3//).*");

    /** Fails for text that would be taken for a folder on this machine, although a store elsewhere is surely meant. */
    public static void requireMeant(String text) {
        if (NEARLY_URL.matcher(text.strip()).matches()) {
            throw new ShardkitException(
                    "The repository's location looks like a mistyped URL. Write it as s3://bucket/prefix, or start a folder of that name with ./");
        }
    }

    public static Location of(String text) {
        return new Location(text, null);
    }

    public Location withPassphrase(@Nullable Passphrase passphrase) {
        return new Location(text, passphrase);
    }

    public Location withPassphrase(String passphrase) {
        return withPassphrase(Passphrase.of(passphrase));
    }

    @Override
    public String toString() {
        return text;
    }
}
