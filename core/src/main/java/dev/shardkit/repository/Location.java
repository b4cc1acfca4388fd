package dev.shardkit.repository;

import org.jspecify.annotations.Nullable;

/**
 * Where a repository is, and what opens it.
 *
 * @param text a folder, or a location that a plugin knows
 * @param passphrase needed for an encrypted repository, and refused for any other. A repository that is made with one is encrypted
 */
public record Location(String text, @Nullable Passphrase passphrase) {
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
