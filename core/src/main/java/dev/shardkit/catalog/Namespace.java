package dev.shardkit.catalog;

/** A collection's or a view's full name. */
public record Namespace(String database, String collection) implements Comparable<Namespace> {
    public static final Namespace USERS = new Namespace("admin", "system.users");
    public static final Namespace ROLES = new Namespace("admin", "system.roles");
    static final String BUCKETS = "system.buckets.";

    /** Splits {@code db.collection} at the first dot, since a database's name has none. */
    public static Namespace parse(String name) {
        int dot = name.indexOf('.');
        return new Namespace(name.substring(0, dot), name.substring(dot + 1));
    }

    /** Where the server keeps the data of the time series with this name. */
    public Namespace buckets() {
        return new Namespace(database, BUCKETS + collection);
    }

    @Override
    public int compareTo(Namespace other) {
        return toString().compareTo(other.toString());
    }

    @Override
    public String toString() {
        return database + "." + collection;
    }
}
