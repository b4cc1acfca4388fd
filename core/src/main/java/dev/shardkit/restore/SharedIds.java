package dev.shardkit.restore;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.RawBuilder;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Sharding;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.Shard;
import dev.shardkit.routing.Key;
import dev.shardkit.routing.KeyReader;
import dev.shardkit.routing.RoutingTable;
import dev.shardkit.routing.ZoneRange;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.transfer.Load;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Places a collection in which one {@code _id} stands on several shards. Only the source's own ranges are known to keep
 * such documents apart, so they are used whole; ranges of two source shards share a target shard until a clash shows
 * that they cannot.
 */
final class SharedIds {
    private final Cluster cluster;
    private final Mapping.Mapped item;
    private final List<Shard> shards;
    private final Set<Set<String>> apart = new HashSet<>();

    SharedIds(Cluster cluster, Mapping.Mapped item, List<Shard> shards) {
        this.cluster = cluster;
        this.item = item;
        this.shards = shards;
    }

    /** A layout that avoids this clash and the earlier ones, or an error that names both documents. */
    Mono<RoutingTable> avoid(Load.Duplicate clash, Namespace loaded) {
        Value refused = Value.of(clash.document());
        Sharding source = item.source().definition().sharding();
        Sharding target = item.target().sharding();
        if (source == null) {
            return Mono.error(clash);
        }
        RoutingTable was = requireNonNull(source.layout());
        KeyReader keys = new KeyReader(was.key());
        RawBsonDocument filter =
                raw(doc("_id", new RawBuilder().put("$eq", refused.id()).build()));
        return cluster.servers()
                .query(Query.find(loaded.database(), loaded.collection(), filter))
                .map(residents -> {
                    Key key = requireNonNull(keys.read(refused));
                    List<Key> others = residents.stream()
                            .map(resident -> requireNonNull(keys.read(Value.of(resident))))
                            .filter(other -> !was.owner(other).equals(was.owner(key)))
                            .toList();
                    if (others.isEmpty()) {
                        throw clash;
                    }
                    boolean learned = apart.addAll(others.stream()
                            .map(other -> Set.of(was.owner(key), was.owner(other)))
                            .toList());
                    RoutingTable layout =
                            learned && target != null && target.key().equals(was.key())
                                    ? assign(was, target.zones())
                                    : null;
                    if (layout == null) {
                        throw new ShardkitException(item.source().name() + " has several documents with _id "
                                + refused.id() + ", from shards " + was.owner(key) + " and " + was.owner(others.get(0))
                                + ", and this target cannot keep them on different shards. Restore it under its own shard key onto "
                                + was.shards().size() + " shards or more.");
                    }
                    return layout;
                });
    }

    private @Nullable RoutingTable assign(RoutingTable was, List<ZoneRange> zones) {
        Map<String, String> homes = new HashMap<>();
        if (!place(was, zones, was.shards(), homes)) {
            return null;
        }
        return new RoutingTable(
                was.key(),
                was.spans().stream()
                        .map(span -> new RoutingTable.Span(span.min(), requireNonNull(homes.get(span.shard()))))
                        .toList());
    }

    /** Gives each source shard the emptiest target shard that it may use, those with most clashes choosing first. */
    private boolean place(RoutingTable was, List<ZoneRange> zones, List<String> sources, Map<String, String> homes) {
        for (String source : sources.stream()
                .sorted(Comparator.comparingLong(name ->
                        -apart.stream().filter(pair -> pair.contains(name)).count()))
                .toList()) {
            List<String> needed = zones.stream()
                    .filter(zone -> was.owner(Key.ofBound(zone.min())).equals(source))
                    .map(ZoneRange::zone)
                    .toList();
            Optional<Shard> home = shards.stream()
                    .filter(shard -> homes.entrySet().stream()
                            .noneMatch(taken -> taken.getValue().equals(shard.name())
                                    && apart.contains(Set.of(source, taken.getKey()))))
                    .min(Comparator.<Shard, Boolean>comparing(
                                    shard -> !shard.zones().containsAll(needed))
                            .thenComparingInt(shard -> Collections.frequency(homes.values(), shard.name())));
            if (home.isEmpty()) {
                return false;
            }
            homes.put(source, home.get().name());
        }
        return true;
    }
}
