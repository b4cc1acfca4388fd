package dev.shardkit.cluster;

import org.jspecify.annotations.Nullable;

/**
 * How to reach a deployment.
 *
 * @param uri a MongoDB connection string
 * @param tls PEM files, which take the place of those that the URI names
 * @param shardLogin the login for shards, where it is not the URI's
 */
public record Connection(String uri, Tls tls, @Nullable Login shardLogin) {
    /** A user name and password, and the database that defines them. */
    public record Login(String user, String password, String database) {
        @Override
        public String toString() {
            return user + "@" + database;
        }
    }

    public static Connection to(String uri) {
        return new Connection(uri, Tls.NONE, null);
    }

    public Connection withTls(Tls tls) {
        return new Connection(uri, tls, shardLogin);
    }

    public Connection withShardLogin(@Nullable Login shardLogin) {
        return new Connection(uri, tls, shardLogin);
    }

    /** Leaves out the URI, which may hold a password. */
    @Override
    public String toString() {
        return "Connection";
    }
}
