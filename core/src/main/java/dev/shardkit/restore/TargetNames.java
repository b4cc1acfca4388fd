package dev.shardkit.restore;

import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Reserved;
import dev.shardkit.support.ShardkitException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Refuses, before anything is loaded, names that the server would refuse only when the time comes to use them. */
final class TargetNames {
    private static final int MAX_BYTES = 255;
    private static final int MAX_SHARDED_BYTES = 235;
    private static final Pattern DATABASE = Pattern.compile("[^/\\\\. \"$\\x00]{1,63}");

    private TargetNames() {}

    static void check(List<Mapping.Mapped> mapped) {
        Map<Namespace, Namespace> sources = new HashMap<>();
        for (Mapping.Mapped item : mapped) {
            Namespace other = sources.put(item.name(), item.source().name());
            String problem = other != null ? other + " would get that name too" : problem(item);
            if (problem != null) {
                throw refuse(item, problem);
            }
        }
    }

    /** No two databases of a deployment may differ only in letter case. */
    static void checkCase(List<Mapping.Mapped> mapped, List<String> databases) {
        Map<String, String> spellings = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        Stream.concat(Stream.of("admin", "config", "local"), databases.stream())
                .forEach(name -> spellings.put(name, name));
        for (Mapping.Mapped item : mapped) {
            String database = item.name().database();
            String other = spellings.computeIfAbsent(database, Function.identity());
            // The server folds ASCII letters only.
            if (!other.equals(database)
                    && other.replaceAll("[A-Za-z]", "").equals(database.replaceAll("[A-Za-z]", ""))) {
                throw refuse(item, "the database " + other + " differs from it only in letter case");
            }
        }
    }

    private static ShardkitException refuse(Mapping.Mapped item, String problem) {
        return new ShardkitException(item.source().name() + " cannot be restored as " + item.name() + ": " + problem
                + ". Give it another name with --rename.");
    }

    private static @Nullable String problem(Mapping.Mapped item) {
        String database = item.name().database();
        String collection = item.name().collection();
        int limit = item.target().sharding() == null ? MAX_BYTES : MAX_SHARDED_BYTES;
        if (!DATABASE.matcher(database).matches()) {
            return "a database's name has 1 to 63 characters, and none of / \\ . \" $ or a space";
        } else if (database.equals("config") || database.equals("local") || Reserved.contains(item.name())) {
            return "that name is reserved";
        } else if (collection.isEmpty()
                || collection.startsWith(".")
                || collection.contains("$")
                || collection.contains("\0")) {
            return "a collection's name is not empty, does not start with a dot, and has no $";
        } else if (collection.startsWith("system.")
                && !(collection.equals("system.js") && item.target().kind() == Kind.COLLECTION)) {
            return "names that start with system. belong to the server";
        } else if (Value.name(item.target().stored().toString()).length > limit) {
            return "the name is longer than " + limit + " bytes";
        } else if (database.equals("admin") && item.target().sharding() != null) {
            return "collections in admin cannot be sharded";
        }
        return null;
    }
}
