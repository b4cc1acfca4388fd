package dev.shardkit.catalog;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Query;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Mono;

/**
 * Where a collection's indexes have met arrays, on any shard. The server remembers that after the arrays have gone.
 *
 * @param indexes their names
 * @param paths the fields that were arrays
 */
public record Multikey(Set<String> indexes, Set<String> paths) {
    public static Mono<Multikey> read(Cluster cluster, Namespace stored) {
        return cluster.servers()
                .query(Query.aggregate(
                        stored.database(),
                        stored.collection(),
                        doc("$listCatalog", doc()),
                        doc("$unwind", "$md.indexes"),
                        doc("$replaceWith", "$md.indexes"),
                        doc("$match", doc("multikey", true))))
                .map(entries -> new Multikey(
                        entries.stream()
                                .map(entry -> Documents.text(entry.getDocument("spec"), "name"))
                                .collect(Collectors.toSet()),
                        entries.stream().flatMap(Multikey::arrayPaths).collect(Collectors.toSet())));
    }

    /** Whether this field, or one that holds it, was an array. */
    public boolean covers(String path) {
        return paths.stream().anyMatch(array -> (path + ".").startsWith(array + "."));
    }

    /** Each indexed path has a byte for each of its parts, which is set if that part was an array. */
    private static Stream<String> arrayPaths(RawBsonDocument entry) {
        return entry.getDocument("multikeyPaths", doc()).entrySet().stream().flatMap(indexed -> {
            List<String> parts = List.of(indexed.getKey().split("\\."));
            byte[] marks = indexed.getValue().asBinary().getData();
            return IntStream.range(0, Math.min(parts.size(), marks.length))
                    .filter(part -> marks[part] != 0)
                    .mapToObj(part -> String.join(".", parts.subList(0, part + 1)));
        });
    }
}
