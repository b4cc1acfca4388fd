package dev.shardkit.restore;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.ReadPreference;
import dev.shardkit.bson.Documents;
import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Sharding;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.Servers;
import dev.shardkit.cluster.Shard;
import dev.shardkit.cluster.Snapshot;
import dev.shardkit.repository.State;
import dev.shardkit.routing.EvenLayout;
import dev.shardkit.routing.Key;
import dev.shardkit.routing.KeySample;
import dev.shardkit.routing.RoutingTable;
import dev.shardkit.support.HeapBudget;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.transfer.Chunks;
import dev.shardkit.transfer.Ddl;
import dev.shardkit.transfer.Load;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.bson.BsonBinary;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** Builds one collection of a backup under a given name, and proves it complete. */
final class Builder {
    private static final int RELOADS = 2;

    /** The balancer leaves alone a collection whose shards differ by less than a few chunks. */
    private static final long BALANCED_BYTES = 128L << 20;

    private final Cluster cluster;
    private final State state;
    private final List<Shard> shards;
    private final Map<String, Servers> direct;
    private final @Nullable SharedLoad team;
    private final Ddl ddl;
    private final Chunks chunks;
    private final Creations creations = new Creations();
    private final HeapBudget heap = new HeapBudget();

    /** A second try is the lead's alone, since a load that expects duplicates hides why a count is short. */
    private final Set<Namespace> shared = ConcurrentHashMap.newKeySet();

    /** Documents are gone that a primary had acknowledged, as after an election that rolled them back. */
    private static final class Miscount extends ShardkitException {
        Miscount(Namespace name, long found, long expected) {
            super(name + " has " + found + " documents after loading, and the backup has " + expected
                    + ". Check that nothing else writes to it, then run the command again.");
        }
    }

    Builder(Cluster cluster, State state, List<Shard> shards, Map<String, Servers> direct, @Nullable SharedLoad team) {
        this.team = team;
        this.cluster = cluster;
        this.state = state;
        this.shards = shards;
        this.direct = direct;
        this.ddl = new Ddl(cluster);
        this.chunks = new Chunks(cluster);
    }

    /** Gives the UUID of the finished collection. The name must be free, or hold an earlier try. */
    Mono<BsonBinary> build(Mapping.Mapped item, Namespace name, JobListener progress) {
        Definition definition = item.target().named(name);
        Tally tally = item.source().tally();
        boolean pinned = definition.sharding() != null && (!direct.isEmpty() || tally.bytes() > BALANCED_BYTES);
        Function<Optional<RoutingTable>, Mono<BsonBinary>> fill =
                layout -> fill(item, definition, layout, pinned, progress)
                        .retryWhen(Retry.from(failures -> failures.concatMap(
                                failure -> failure.failure() instanceof Miscount && failure.totalRetries() < RELOADS
                                        ? dropTry(item, name, failure.failure()).thenReturn(true)
                                        : Mono.error(failure.failure()))));
        return evenLayout(item)
                .flatMap(
                        layout -> keepingIdsApart(fill, layout, new SharedIds(cluster, item, shards), item, definition))
                // Only now that the count is proved may anything expire or move.
                .delayUntil(uuid -> ddl.complete(definition, tally)
                        .then(pinned ? chunks.allowMigrations(definition.stored(), true) : Mono.empty()));
    }

    Mono<Void> buildView(Definition view) {
        return creations.track(ddl.createView(view));
    }

    /** Completes once nothing more can appear on the target from builds that have failed or were cancelled. */
    Mono<Void> settled() {
        return creations.ended();
    }

    Mono<Boolean> holdsOnlyBackup(Mapping.Mapped item) {
        return withHeap(item, Remnant.holdsOnlyBackup(cluster, state, item));
    }

    /** Clears the way for another try, unless that would drop what somebody else has written. */
    private Mono<Void> dropTry(Mapping.Mapped item, Namespace name, Throwable failure) {
        return (name.equals(item.name()) ? holdsOnlyBackup(item) : Mono.just(true))
                .flatMap(ours -> ours ? ddl.drop(name) : Mono.error(failure));
    }

    private Mono<BsonBinary> keepingIdsApart(
            Function<Optional<RoutingTable>, Mono<BsonBinary>> fill,
            Optional<RoutingTable> layout,
            SharedIds sharedIds,
            Mapping.Mapped item,
            Definition definition) {
        return fill.apply(layout)
                .onErrorResume(
                        Load.Duplicate.class,
                        clash -> sharedIds
                                .avoid(clash, definition.stored())
                                .flatMap(other -> dropTry(item, definition.name(), clash)
                                        .then(keepingIdsApart(fill, Optional.of(other), sharedIds, item, definition))));
    }

    /** None where the server's own first layout is even. */
    private Mono<Optional<RoutingTable>> evenLayout(Mapping.Mapped item) {
        Sharding sharding = item.target().sharding();
        if (sharding == null
                || shards.size() == 1
                || (sharding.zones().isEmpty()
                        && (sharding.key().startsHashed()
                                || item.source().segments().isEmpty()))) {
            return Mono.just(Optional.empty());
        }
        Mono<List<Key>> sample = sharding.key().startsHashed()
                ? Mono.just(KeySample.evenHashes(sharding.key()))
                : withHeap(
                        item,
                        state.read(item.source())
                                .collect(() -> new KeySample(sharding.key()), (keys, batch) -> batch.forEach(keys::add))
                                .map(KeySample::keys));
        return sample.map(keys -> Optional.of(EvenLayout.plan(sharding.key(), keys, sharding.zones(), shards)));
    }

    private Mono<BsonBinary> fill(
            Mapping.Mapped item,
            Definition definition,
            Optional<RoutingTable> layout,
            boolean pinned,
            JobListener progress) {
        Namespace stored = definition.stored();
        Sharding sharding = definition.sharding();
        Tally tally = item.source().tally();
        return creations.track(ddl.create(definition, tally)).delayUntil(uuid -> {
            Mono<Void> placed = layout.map(plan -> chunks.arrange(stored, uuid, plan))
                    .orElse(Mono.empty())
                    .then(ddl.dropHashedIndex(definition))
                    .then(pinned ? chunks.allowMigrations(stored, false) : Mono.empty());
            if (tally.documents() == 0) {
                return placed;
            }
            return placed.then(sharding == null ? Mono.<RoutingTable>empty() : chunks.read(uuid, sharding.key()))
                    .singleOptional()
                    .flatMap(routing -> load(
                            item,
                            new Load.Target(
                                    item.name(),
                                    stored,
                                    uuid,
                                    routing.orElse(null),
                                    definition.capped(),
                                    definition.options().containsKey("validator")),
                            progress))
                    .flatMap(smooth -> requireCount(item, stored, smooth && direct.isEmpty()));
        });
    }

    private Mono<Boolean> load(Mapping.Mapped item, Load.Target target, JobListener progress) {
        Loader loader = new Loader(cluster, state, direct);
        if (team == null || !SharedLoad.suits(item) || !shared.add(target.stored())) {
            return withHeap(item, loader.load(item.source().segments(), target, Load.Manner.ALONE, progress));
        }
        return team.run(item.source(), target, progress)
                .flatMap(outcome -> outcome.left().isEmpty()
                        ? Mono.just(outcome.smooth())
                        : withHeap(item, loader.load(outcome.left(), target, Loader.AGAIN, progress))
                                .thenReturn(false));
    }

    /**
     * Counts through the router once a majority holds the load, so that no misplaced or rolled-back document passes.
     *
     * @param acknowledged whether the servers themselves placed and acknowledged each document. Then only a rollback or a
     *     crash can have lost one, and that lowers their running counts too; so if those agree, no scan is needed
     */
    private Mono<Void> requireCount(Mapping.Mapped item, Namespace stored, boolean acknowledged) {
        long expected = item.source().tally().documents();
        Query running = Query.aggregate(
                stored.database(),
                stored.collection(),
                doc("$collStats", doc("count", doc())),
                doc("$group", doc("_id", 0, "n", doc("$sum", "$count"))));
        Query scan = Query.aggregate(stored.database(), stored.collection(), doc("$count", "n"));
        return Snapshot.now(cluster, ReadPreference.primary())
                .flatMap(now -> (acknowledged ? count(now.after(running)) : Mono.<Long>empty())
                        .filter(found -> found == expected)
                        .switchIfEmpty(count(now.after(scan))))
                .filter(found -> found != expected)
                .flatMap(found -> Mono.error(new Miscount(item.name(), found, expected)));
    }

    private Mono<Long> count(Query query) {
        return cluster.servers()
                .query(query.withoutTimeout())
                .map(result -> result.isEmpty() ? 0 : Documents.number(result.get(0), "n"));
    }

    /** Reads the collection through, which checks it. */
    Mono<Void> readThrough(Mapping.Mapped item) {
        return withHeap(item, state.read(item.source()).then());
    }

    private <T> Mono<T> withHeap(Mapping.Mapped item, Mono<T> work) {
        return heap.with(
                Loader.volume(item.source().segments()).heapBytes(item.target().sharding() == null ? 1 : shards.size()),
                work);
    }
}
