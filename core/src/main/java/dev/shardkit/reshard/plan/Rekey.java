package dev.shardkit.reshard.plan;

import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.KeyChange;
import dev.shardkit.catalog.Multikey;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.routing.ShardKey;
import reactor.core.publisher.Mono;

/** A live collection's definition under another key. */
public final class Rekey {
    private Rekey() {}

    /** With no zones, all its indexes, and one for the key if none can serve. Fails, naming it, if an index rules the key out. */
    public static Mono<Definition> definition(Cluster cluster, SourceCollection source, ShardKey key) {
        return Multikey.read(cluster, source.name())
                .map(multikey -> KeyChange.apply(source.definition(), key, multikey.indexes()));
    }
}
