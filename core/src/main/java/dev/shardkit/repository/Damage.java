package dev.shardkit.repository;

/** What is wrong with an object's bytes, found by code that does not know the object's name. */
final class Damage extends RuntimeException {
    Damage(String what) {
        super(what);
    }
}
