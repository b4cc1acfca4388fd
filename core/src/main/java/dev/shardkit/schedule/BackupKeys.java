package dev.shardkit.schedule;

import com.mongodb.ConnectionString;
import com.mongodb.MongoException;
import dev.shardkit.backup.BackupRequest;
import dev.shardkit.catalog.NamePattern;
import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Connection;
import dev.shardkit.cluster.Route;
import dev.shardkit.cluster.Tls;
import dev.shardkit.repository.Location;
import dev.shardkit.repository.Passphrase;
import dev.shardkit.support.Sizes;
import dev.shardkit.transfer.ReadOptions;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The keys of the schedule's file that are options of {@code backup}, and have their names. */
final class BackupKeys {
    static final List<String> ALL = List.of(
            "uri",
            "uri-file",
            "uri-env",
            "repo",
            "passphrase-file",
            "passphrase-env",
            "include",
            "exclude",
            "route",
            "read-preference",
            "max-rate",
            "parallel",
            "range-size",
            "max-chain",
            "skip-search-indexes",
            "tls-ca-file",
            "tls-certificate-key-file",
            "tls-key-password-file",
            "tls-key-password-env",
            "shard-user",
            "shard-password-file",
            "shard-password-env");

    private final Section top;

    BackupKeys(Section top) {
        this.top = top;
    }

    BackupRequest request() {
        List<NamePattern> includes = top.values("include", NamePattern::parse);
        if (includes.isEmpty() && top.has("include")) {
            throw top.mistake("include", "include has no value. For everything, remove the line.");
        }
        return BackupRequest.of(new Connection(uri(), tls(), shardLogin()), repository())
                .withSelection(new Selection(
                        new LinkedHashSet<>(includes), new LinkedHashSet<>(top.values("exclude", NamePattern::parse))))
                .withReading(ReadOptions.DEFAULT
                        .withRoute(top.value("route", Values::route).orElse(Route.AUTO))
                        .withPreference(top.value("read-preference", Values::readPreference)
                                .orElse(null))
                        .withMaxRate(top.value("max-rate", Sizes::parse).orElse(0L))
                        .withRangeBytes(top.value("range-size", Sizes::parse).orElse(0L))
                        .withParallel(top.value("parallel", text -> Values.count(text, 1, 99999))
                                .orElse(0)))
                .withSkipSearchIndexes(
                        top.value("skip-search-indexes", Values::flag).orElse(false))
                .withMaxChain(top.value("max-chain", text -> Values.count(text, 1, BackupRequest.LONGEST_CHAIN))
                        .orElse(BackupRequest.DEFAULT_MAX_CHAIN));
    }

    private String uri() {
        if (top.has("uri") && (top.has("uri-file") || top.has("uri-env"))) {
            throw top.mistake("uri", "Give only one of uri, uri-file and uri-env.");
        }
        Optional<String> open = top.value("uri", text -> {
            if (Uris.secret(text).isPresent()) {
                throw new IllegalArgumentException(
                        "a password does not belong in this file. Put the URI into a file or a variable, and use uri-file or uri-env.");
            }
            return valid(text);
        });
        String uri = open.or(() -> top.secret("uri", "SHARDKIT_URI", BackupKeys::valid))
                .orElseThrow(() ->
                        top.mistake("No deployment is named. Add uri, uri-file or uri-env, or set SHARDKIT_URI."));
        Uris.secret(uri).ifPresent(top.secrets()::add);
        return uri;
    }

    /** The driver's message quotes a part of the URI, and it would look a {@code mongodb+srv} name up. */
    private static String valid(String text) {
        String uri = text.strip();
        try {
            if (Uris.hosts(uri).isEmpty()) {
                throw new IllegalArgumentException();
            }
            if (!uri.startsWith("mongodb+srv://")) {
                new ConnectionString(uri);
            }
            return uri;
        } catch (IllegalArgumentException | MongoException e) {
            throw new IllegalArgumentException(
                    "it is not a connection string. One reads mongodb://USER:PASSWORD@HOST:PORT/?OPTION=VALUE, without quotes, and with special characters in the password percent-encoded.");
        }
    }

    private Location repository() {
        String place = top.value("repo", text -> {
                    Location.requireMeant(text);
                    return text.contains("://") ? text : top.resolve(text).toString();
                })
                .or(() -> top.variable("SHARDKIT_REPO"))
                .orElseThrow(() -> top.mistake("No repository is named. Add repo, or set SHARDKIT_REPO."));
        return Location.of(place)
                .withPassphrase(top.<Passphrase>secret("passphrase", "SHARDKIT_PASSPHRASE", Passphrase::of)
                        .orElse(null));
    }

    private Tls tls() {
        return new Tls(
                top.value("tls-ca-file", this::readable).orElse(null),
                top.value("tls-certificate-key-file", this::readable).orElse(null),
                top.secret("tls-key-password", "SHARDKIT_TLS_KEY_PASSWORD", text -> text)
                        .orElse(null));
    }

    private Path readable(String text) {
        Path file = top.resolve(text);
        if (!Files.isReadable(file) || Files.isDirectory(file)) {
            throw new IllegalArgumentException(file + " is not a file that can be read.");
        }
        return file;
    }

    private Connection.@Nullable Login shardLogin() {
        Optional<String> user = top.value("shard-user", text -> text).or(() -> top.variable("SHARDKIT_SHARD_USER"));
        for (String key : List.of("shard-password-file", "shard-password-env")) {
            if (user.isEmpty() && top.has(key)) {
                throw top.mistake(key, key + " needs shard-user.");
            }
        }
        return user.map(name -> new Connection.Login(
                        name,
                        top.secret("shard-password", "SHARDKIT_SHARD_PASSWORD", text -> text)
                                .orElseThrow(
                                        () -> top.mistake(
                                                "shard-user",
                                                "shard-user needs shard-password-file or shard-password-env, or SHARDKIT_SHARD_PASSWORD.")),
                        "admin"))
                .orElse(null);
    }
}
