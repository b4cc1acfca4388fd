package dev.shardkit.history;

/** An event cannot be replayed exactly, so its collection cannot be restored from there on. */
final class Inexact extends RuntimeException {
    /** @param why a clause about the collection, which is called "it" */
    Inexact(String why) {
        super(why);
    }
}
