package dev.shardkit.verify;

import dev.shardkit.bson.Documents;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Sharding;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.bson.RawBsonDocument;

/** Words how two definitions differ. Values must match byte for byte; the server orders the top-level fields itself. */
final class DefinitionDiff {
    private DefinitionDiff() {}

    static List<String> between(Definition wanted, Definition found) {
        if (wanted.kind() != found.kind()) {
            return List.of("it is a " + found.kind().label() + " instead of a "
                    + wanted.kind().label());
        }
        List<String> differences = new ArrayList<>();
        compare("option", fields(wanted.options()), fields(found.options()), differences);
        compare("index", indexes(wanted), indexes(found), differences);
        compare("sharding:", sharding(wanted), sharding(found), differences);
        return differences;
    }

    private static <V> void compare(
            String what, Map<String, V> wanted, Map<String, V> found, List<String> differences) {
        wanted.forEach((name, value) -> {
            V other = found.get(name);
            if (other == null) {
                differences.add(what + " " + name + " is missing (" + value + ")");
            } else if (!other.equals(value)) {
                differences.add(what + " " + name + " is " + other + " instead of " + value);
            }
        });
        found.forEach((name, value) -> {
            if (!wanted.containsKey(name)) {
                differences.add(what + " " + name + " is not in the backup (" + value + ")");
            }
        });
    }

    private static Map<String, Value> fields(RawBsonDocument document) {
        Map<String, Value> fields = new TreeMap<>();
        Value.of(document).fields().forEach(field -> fields.put(field.name(), field.value()));
        // Which integer type this has depends on the command that set it.
        fields.computeIfPresent("expireAfterSeconds", (name, seconds) -> Value.of(Documents.number(document, name)));
        return fields;
    }

    private static Map<String, Map<String, Value>> indexes(Definition definition) {
        Map<String, Map<String, Value>> indexes = new TreeMap<>();
        definition
                .indexes()
                .forEach(index -> indexes.put(Definition.nameOf(index), fields(Documents.without(index, "name"))));
        return indexes;
    }

    private static Map<String, String> sharding(Definition definition) {
        Sharding sharding = definition.sharding();
        Map<String, String> facts = new TreeMap<>();
        if (sharding != null) {
            facts.put("the key", sharding.key() + (sharding.unique() ? ", unique" : ""));
            sharding.zones()
                    .forEach(zone ->
                            facts.put("the zone range from " + zone.min().toJson(), zone.toString()));
        }
        return facts;
    }
}
