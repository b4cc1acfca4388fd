package dev.shardkit.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.MongoCredential;
import com.mongodb.MongoException;
import com.mongodb.ServerAddress;
import com.mongodb.connection.ClusterConnectionMode;
import com.mongodb.connection.ClusterSettings;
import dev.shardkit.support.ShardkitException;
import java.net.URLDecoder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The driver's settings for the deployment that a URI names, for one of its shards, and for a single server. */
final class ClientSettings {
    private static final int SELECTION_SECONDS = 10;
    private static final int ONE_SERVER_SELECTION_SECONDS = 3;

    private static final String INVALID = "The URI is not a valid connection string";
    private static final String HOW_IT_READS =
            ". It reads mongodb://USER:PASSWORD@HOST:PORT/?OPTION=VALUE, with each of : / ? # [ ] @ % in the user name and password percent-encoded.";

    private ClientSettings() {}

    static MongoClientSettings of(Connection connection) {
        String uri = connection.uri().strip();
        ConnectionString parsed = parse(uri);
        if (Boolean.TRUE.equals(parsed.isLoadBalanced())) {
            throw new ShardkitException(
                    "loadBalanced=true is not supported, because a scan must stay on one mongos. Name the mongos hosts in the URI.");
        }
        MongoClientSettings.Builder settings = MongoClientSettings.builder()
                .applicationName("shardkit")
                .codecRegistry(ReplyCodec.REGISTRY)
                .applyToClusterSettings(cluster -> cluster.serverSelectionTimeout(SELECTION_SECONDS, TimeUnit.SECONDS))
                .applyConnectionString(parsed);
        if (!Boolean.TRUE.equals(parsed.isDirectConnection())) {
            // Unlike other drivers, this one would stay on a lone seed host, and so not follow an election.
            settings.applyToClusterSettings(cluster -> cluster.mode(ClusterConnectionMode.MULTIPLE));
        }
        // The driver would agree on snappy with the server, and then fail for want of a library.
        settings.compressorList(parsed.getCompressorList().stream()
                .filter(compressor -> !compressor.getName().equals("snappy"))
                .toList());
        Tls tls = connection.tls().or(options(uri));
        if (tls.namesFiles()) {
            settings.applyToSslSettings(ssl -> ssl.enabled(true).context(Pem.context(tls)));
        }
        return settings.build();
    }

    /** @param address a shard's entry in {@code config.shards}: {@code set/host:port,host:port} */
    static MongoClientSettings forShard(MongoClientSettings seed, String address, Connection.@Nullable Login login) {
        int slash = address.indexOf('/');
        List<ServerAddress> hosts = Arrays.stream(address.substring(slash + 1).split(","))
                .map(ServerAddress::new)
                .toList();
        ClusterSettings cluster = ClusterSettings.builder()
                .hosts(hosts)
                .mode(ClusterConnectionMode.MULTIPLE)
                .requiredReplicaSetName(slash < 0 ? null : address.substring(0, slash))
                .serverSelectionTimeout(
                        seed.getClusterSettings().getServerSelectionTimeout(TimeUnit.MILLISECONDS),
                        TimeUnit.MILLISECONDS)
                .build();
        MongoClientSettings.Builder settings = replacing(seed, cluster);
        if (login != null) {
            settings.credential(MongoCredential.createCredential(
                    login.user(), login.database(), login.password().toCharArray()));
        }
        return settings.build();
    }

    static MongoClientSettings forServer(MongoClientSettings set, ServerAddress address) {
        return replacing(
                        set,
                        ClusterSettings.builder()
                                .hosts(List.of(address))
                                .mode(ClusterConnectionMode.SINGLE)
                                .requiredReplicaSetName(set.getClusterSettings().getRequiredReplicaSetName())
                                .serverSelectionTimeout(ONE_SERVER_SELECTION_SECONDS, TimeUnit.SECONDS)
                                .build())
                .build();
    }

    static Optional<String> database(Connection connection) {
        return Optional.ofNullable(parse(connection.uri().strip()).getDatabase());
    }

    private static MongoClientSettings.Builder replacing(MongoClientSettings settings, ClusterSettings cluster) {
        return MongoClientSettings.builder(settings).applyToClusterSettings(builder -> builder.applySettings(cluster));
    }

    private static ConnectionString parse(String uri) {
        // The driver would take the user and the start of the password for a host and port, and connect there.
        if (uri.matches("[^/]*//[^/?@]*/[^?]*@.*")) {
            throw new ShardkitException(INVALID + HOW_IT_READS);
        }
        try {
            return new ConnectionString(uri);
        } catch (IllegalArgumentException | MongoException e) {
            // The driver quotes the part that it rejects, and with a stray character that is a piece of the password.
            boolean secret = uri.contains("@") || uri.toLowerCase(Locale.ROOT).contains("password");
            throw new ShardkitException(INVALID + (secret ? HOW_IT_READS : ": " + e.getMessage()));
        }
    }

    private static Map<String, String> options(String uri) {
        Map<String, String> options = new HashMap<>();
        int query = uri.indexOf('?');
        for (String option :
                query < 0 ? new String[0] : uri.substring(query + 1).split("[&;]")) {
            String[] pair = option.split("=", 2);
            if (pair.length == 2) {
                options.put(pair[0].toLowerCase(Locale.ROOT), URLDecoder.decode(pair[1].replace("+", "%2B"), UTF_8));
            }
        }
        return options;
    }
}
