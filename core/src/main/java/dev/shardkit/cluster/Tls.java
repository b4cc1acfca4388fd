package dev.shardkit.cluster;

import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * PEM files for TLS. Naming one turns TLS on.
 *
 * @param caFile the authorities to trust, in place of Java's own
 * @param certificateKeyFile the client's certificate and private key
 * @param keyPassword the password of that key, if it is encrypted
 */
public record Tls(
        @Nullable Path caFile,
        @Nullable Path certificateKeyFile,
        @Nullable String keyPassword) {
    public static final Tls NONE = new Tls(null, null, null);

    /** Fills the gaps from the URI options that other MongoDB tools take and the Java driver ignores. */
    Tls or(Map<String, String> uriOptions) {
        return new Tls(
                caFile != null ? caFile : path(uriOptions.get("tlscafile")),
                certificateKeyFile != null ? certificateKeyFile : path(uriOptions.get("tlscertificatekeyfile")),
                keyPassword != null ? keyPassword : uriOptions.get("tlscertificatekeyfilepassword"));
    }

    boolean namesFiles() {
        return caFile != null || certificateKeyFile != null;
    }

    private static @Nullable Path path(@Nullable String name) {
        return name == null ? null : Path.of(name);
    }

    @Override
    public String toString() {
        return "Tls[" + caFile + ", " + certificateKeyFile + "]";
    }
}
