package dev.shardkit.export;

import dev.shardkit.bson.Value;

/** What a document can hold that does not survive a trip through JSON. */
enum Caveat {
    REPEATED_NAME("has a field name twice. Both are written, but many JSON readers keep only one"),
    TYPE_LOOKALIKE(
            "has a field that is named like a type of Extended JSON, such as $date or $oid, and will be read as one"),
    INVALID_TEXT("has text that is not UTF-8, which JSON cannot hold, so U+FFFD stands for those bytes");

    private final String words;

    Caveat(String words) {
        this.words = words;
    }

    String about(Value document) {
        return "The document with _id " + document.id() + " " + words + ". Others may too. --format bson is exact.";
    }
}
