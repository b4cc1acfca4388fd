package dev.shardkit.cluster;

/** The way that documents travel to and from a sharded cluster. */
public enum Route {
    /** A backup goes direct where it can, and otherwise through mongos. A restore goes through mongos. */
    AUTO,
    DIRECT,
    MONGOS
}
