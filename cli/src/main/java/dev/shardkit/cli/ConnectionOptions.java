package dev.shardkit.cli;

import dev.shardkit.cluster.Connection;
import dev.shardkit.cluster.Tls;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What a connection needs besides its URI. Passwords come from the environment or a file, never from an option. */
final class ConnectionOptions {
    @Option(
            names = "--tls-ca-file",
            paramLabel = "PEM",
            description = "The certificate authorities to trust. Turns TLS on.")
    private @Nullable Path caFile;

    @Option(
            names = "--tls-certificate-key-file",
            paramLabel = "PEM",
            description = "The client's certificate and key. Its password, if any: SHARDKIT_TLS_KEY_PASSWORD.")
    private @Nullable Path certificateKeyFile;

    @Option(
            names = "--shard-user",
            paramLabel = "NAME",
            description =
                    "A user in each shard's own admin database, for the direct route. Default: SHARDKIT_SHARD_USER, else the URI's login.")
    private @Nullable String shardUser;

    @Option(
            names = "--shard-password-file",
            paramLabel = "FILE",
            description = "Holds that user's password. Default: SHARDKIT_SHARD_PASSWORD.")
    private @Nullable Path shardPasswordFile;

    Connection to(String uri, JobCommand command) {
        Console console = command.console();
        Optional<String> user = Optional.ofNullable(shardUser).or(() -> console.variable("SHARDKIT_SHARD_USER"));
        if (user.isEmpty() && shardPasswordFile != null) {
            throw command.usage("--shard-password-file needs --shard-user.");
        }
        return new Connection(
                uri,
                new Tls(
                        caFile,
                        certificateKeyFile,
                        console.variable("SHARDKIT_TLS_KEY_PASSWORD").orElse(null)),
                user.map(name -> new Connection.Login(
                                name,
                                command.required(
                                        firstLine(shardPasswordFile),
                                        "--shard-password-file",
                                        "SHARDKIT_SHARD_PASSWORD"),
                                "admin"))
                        .orElse(null));
    }

    private static @Nullable String firstLine(@Nullable Path file) {
        try {
            return file == null
                    ? null
                    : Files.readString(file)
                            .replace("\uFEFF", "")
                            .lines()
                            .findFirst()
                            .orElse("");
        } catch (IOException e) {
            throw new ShardkitException("Cannot read " + file + " as UTF-8 text: " + Words.reason(e) + ".", e);
        }
    }
}
