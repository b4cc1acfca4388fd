package dev.shardkit.repository;

import dev.shardkit.support.Words;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.regex.Pattern;

/** The names of a repository's objects. */
final class Layout {
    static final String MARKER = "shardkit.json";
    static final String BACKUPS = "backups";
    static final String DATA = "data";
    static final String LOCKS = "locks";
    static final String CHANGES = "changes";
    static final String KEYS = "keys";
    static final String CONTENTS = "contents";

    private static final Pattern ID = Pattern.compile("\\d{8}T\\d{6}Z-[0-9a-f]{8}");
    private static final DateTimeFormatter ID_TIME =
            DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmss'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);

    private Layout() {}

    static String newId(Instant now) {
        return ID_TIME.format(now) + "-" + Words.randomHex(8);
    }

    static boolean isId(String name) {
        return ID.matcher(name).matches();
    }

    /** Whether the first backup was started no earlier than the second. */
    static boolean notOlder(String id, String other) {
        return id.substring(0, id.indexOf('-')).compareTo(other.substring(0, other.indexOf('-'))) >= 0;
    }

    static String key(String slot) {
        return KEYS + "/" + slot;
    }

    static String manifest(String id) {
        return BACKUPS + "/" + id;
    }

    static String data(String id) {
        return DATA + "/" + id;
    }

    static String recording(String id) {
        return CHANGES + "/" + id;
    }

    static String head(String recording) {
        return recording(recording) + "/head";
    }

    static String piece(String recording, int number) {
        return recording(recording) + "/" + number;
    }

    static String lock(String id) {
        return LOCKS + "/" + id;
    }

    /** Says that a writer's lock has lapsed and its data is being removed. */
    static String revocation(String id) {
        return lock(id) + ".revoked";
    }
}
