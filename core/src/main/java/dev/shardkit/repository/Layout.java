package dev.shardkit.repository;

import dev.shardkit.support.Words;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The names of a repository's objects. */
final class Layout {
    static final String MARKER = "shardkit.json";
    static final String BACKUPS = "backups";
    static final String DATA = "data";
    static final String LOCKS = "locks";
    static final String CHANGES = "changes";
    static final String REMOVED = "removed";
    static final String KEYS = "keys";
    static final String SCHEDULE = "schedule";
    static final String CONTENTS = "contents";
    static final String REVOKED = ".revoked";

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

    /** The id in a name that is an id and then this suffix. */
    static Optional<String> idBefore(String suffix, String name) {
        return Optional.of(name)
                .filter(whole -> whole.endsWith(suffix))
                .map(whole -> whole.substring(0, whole.length() - suffix.length()))
                .filter(Layout::isId);
    }

    /** The id in the name of an unfinished write of a manifest, a lock or a tombstone. */
    static Optional<String> idOfUnfinished(String name) {
        Matcher id = ID.matcher(name);
        return name.startsWith(".") && id.find() && id.start() == 1 ? Optional.of(id.group()) : Optional.empty();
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

    static String contents(String id) {
        return data(id) + "/" + CONTENTS;
    }

    /** Says that a backup's manifest, or a recording's head, is gone on purpose. */
    static String tombstone(String id) {
        return REMOVED + "/" + id;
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
        return lock(id) + REVOKED;
    }
}
