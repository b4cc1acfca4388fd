package dev.shardkit.export;

/** How documents are written. */
public enum Format {
    /** A line of canonical Extended JSON each, which keeps every type. */
    JSON,
    /** A line of relaxed Extended JSON each: plain numbers and readable dates, but not the type of an integer. */
    RELAXED,
    /** Their own bytes, back to back. */
    BSON
}
