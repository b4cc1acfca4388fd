package dev.shardkit.repository;

import dev.shardkit.support.ShardkitException;

/** What is wrong with an object's bytes, found by code that does not know the object's name. */
final class Damage extends RuntimeException {
    static final String ADVICE = " Use another backup, or another copy of this file.";

    Damage(String what) {
        super(what);
    }

    /** The failure to report, given where the object is. */
    ShardkitException in(String where) {
        return new ShardkitException(where + " is damaged: " + getMessage() + "." + ADVICE);
    }
}
