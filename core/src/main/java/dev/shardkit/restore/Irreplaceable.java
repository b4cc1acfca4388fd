package dev.shardkit.restore;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Listed;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.transfer.Ddl;
import java.util.List;
import java.util.Map;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Finds what {@code --drop} cannot replace. A sharded cluster drops no collection and no index in admin, so one there
 * can only be emptied and filled again, under the options and indexes that it has.
 */
final class Irreplaceable {
    private Irreplaceable() {}

    static Mono<List<Namespace>> among(List<Mapping.Mapped> items, Map<Namespace, Listed> existing, Cluster cluster) {
        Ddl ddl = new Ddl(cluster);
        return Flux.fromIterable(items)
                .map(Mapping.Mapped::target)
                .filter(wanted -> ddl.permanent(wanted.name()))
                .filterWhen(wanted -> Mono.justOrEmpty(existing.get(wanted.name()))
                        .flatMap(listed -> definition(listed, cluster))
                        .map(found -> !refillable(found, wanted)))
                .map(Definition::name)
                .collectList();
    }

    private static Mono<Definition> definition(Listed listed, Cluster cluster) {
        Mono<List<RawBsonDocument>> indexes =
                listed.kind() == Kind.COLLECTION ? Listed.indexes(cluster, listed.name()) : Mono.just(List.of());
        return indexes.map(all -> new Definition(
                        listed.name(),
                        listed.kind(),
                        listed.options(),
                        all.stream()
                                .filter(index -> !index.containsKey("clustered"))
                                .toList(),
                        null,
                        false)
                .portable());
    }

    /** Expiry that cannot be held back would take documents before they are counted. */
    private static boolean refillable(Definition found, Definition wanted) {
        return !found.capped()
                && !found.expires()
                && Documents.same(found.options(), wanted.options())
                && found.indexes().stream()
                        .allMatch(index -> wanted.indexes().stream().anyMatch(other -> Documents.same(index, other)));
    }
}
