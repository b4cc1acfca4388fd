package dev.shardkit.restore;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Listed;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Reserved;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.routing.ZoneRange;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.transfer.Ddl;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The second half of a restore: giving the proved collections their names. Each step looks first at what is there, so
 * running it all again after a crash finishes the job.
 */
final class Swaps {
    private final Cluster cluster;
    private final Plan plan;
    private final Builder builder;
    private final Journal journal;
    private final Ddl ddl;
    private final boolean drop;

    Swaps(Cluster cluster, Plan plan, Builder builder, Journal journal, boolean drop) {
        this.cluster = cluster;
        this.plan = plan;
        this.builder = builder;
        this.journal = journal;
        this.ddl = new Ddl(cluster);
        this.drop = drop;
    }

    /** What has to be loaded again goes first, so that the renames come close together; and views last, after what they read. */
    Mono<Void> run(JobListener listener) {
        return journal.read().single().flatMap(state -> {
            List<Journal.Item> left =
                    state.items().stream().filter(entry -> !entry.done()).toList();
            List<Journal.Item> views = left.stream()
                    .filter(entry -> item(entry).target().kind() == Kind.VIEW)
                    .toList();
            List<Journal.Item> renames =
                    left.stream().filter(entry -> entry.uuid() != null).toList();
            List<Journal.Item> reloads = left.stream()
                    .filter(entry ->
                            entry.uuid() == null && item(entry).target().kind() != Kind.VIEW)
                    .toList();
            listener.phase(
                    "Putting collections in place",
                    reloads.stream()
                            .mapToLong(entry -> item(entry).source().tally().bytes())
                            .sum());
            // Old views go before what they could clash with: by forming a cycle, or by another collation.
            return each(viewsOver(reloads, left), this::makeRoom)
                    .then(each(reloads, entry -> reload(entry, listener)))
                    .then(each(renames, entry -> rename(entry).retryWhen(Faults.retry())))
                    .then(each(views, this::makeRoom))
                    .thenMany(Flux.fromIterable(views)
                            .concatMap(entry -> ddl.createView(item(entry).target())))
                    .then();
        });
    }

    private Mono<Void> reload(Journal.Item entry, JobListener listener) {
        return makeRoom(entry)
                .then(removeZones(entry, item(entry).target().stored(), null))
                .then(builder.build(item(entry), entry.target(), listener))
                .then(journal.done(entry));
    }

    /** Those of {@code entries} whose name is now held by a view that reads one of {@code read}. */
    private List<Journal.Item> viewsOver(List<Journal.Item> read, List<Journal.Item> entries) {
        Set<Namespace> names = read.stream().map(Journal.Item::target).collect(Collectors.toSet());
        return entries.stream()
                .filter(entry -> Stream.ofNullable(plan.existing().get(entry.target()))
                        .anyMatch(old -> old.kind() == Kind.VIEW
                                && !Collections.disjoint(ViewReferences.readBy(old.name(), old.options()), names)))
                .toList();
    }

    /** Without {@code --drop}, only what an earlier run of this restore left half made is dropped. */
    private Mono<Void> makeRoom(Journal.Item entry) {
        return Listed.find(cluster, entry.target())
                .flatMap(Mono::justOrEmpty)
                .flatMap(existing -> drop ? Mono.just(true) : isRemnant(existing, item(entry)))
                .flatMap(
                        free -> free ? journal.requireHeld().then(ddl.drop(entry.target())) : Mono.error(taken(entry)));
    }

    private Mono<Boolean> isRemnant(Listed existing, Mapping.Mapped item) {
        if (existing.kind() != item.target().kind()) {
            return Mono.just(false);
        }
        return existing.kind() == Kind.VIEW
                ? Mono.just(Definition.portable(existing.options())
                        .equals(item.target().options()))
                : builder.holdsOnlyBackup(item);
    }

    /** A compare-and-swap on both UUIDs. A lost reply is no trouble: the next try sees which UUID has the name. */
    private Mono<Void> rename(Journal.Item entry) {
        Namespace staging = Reserved.staging(entry.target().database(), journal.id(), entry.number());
        return Listed.find(cluster, entry.target()).flatMap(existing -> {
            BsonBinary old = existing.map(Listed::uuid).orElse(null);
            if (requireNonNull(entry.uuid()).equals(old)) {
                return Mono.empty();
            }
            Mono<Void> room = Mono.empty();
            if (existing.isPresent()) {
                if (!drop) {
                    throw taken(entry);
                }
                room = old == null ? Listed.uuidOf(cluster, staging).then(makeRoom(entry)) : Mono.empty();
            }
            return room.then(removeZones(entry, entry.target(), old))
                    .then(ddl.rename(staging, requireNonNull(entry.uuid()), entry.target(), old))
                    // The server finishes a rename whose client has died, and may have done so just now.
                    .onErrorResume(
                            ServerError.class,
                            error -> Listed.find(cluster, entry.target())
                                    .flatMap(now -> now.map(Listed::uuid).equals(Optional.ofNullable(entry.uuid()))
                                            ? Mono.empty()
                                            : Mono.error(error)));
        });
    }

    /** The server refuses to rename onto a name that has zone ranges, and would apply them to a new collection. */
    private Mono<Void> removeZones(Journal.Item entry, Namespace stored, @Nullable BsonBinary old) {
        if (!cluster.sharded()) {
            return Mono.empty();
        }
        return cluster.servers()
                .query(Query.find("config", "tags", doc("ns", stored.toString())))
                .filter(tags -> !tags.isEmpty())
                .map(tags -> tags.stream().map(ZoneRange::ofTag).toList())
                .flatMap(zones -> (old == null || old.equals(entry.removedFrom())
                                ? Mono.empty()
                                : journal.removingZones(entry, old, zones))
                        .then(each(zones, zone -> ddl.assignZone(stored, zone, null))));
    }

    private static ShardkitException taken(Journal.Item entry) {
        return new ShardkitException(
                entry.target() + " has been created or written to since the restore began. Add --drop to replace it.");
    }

    private Mapping.Mapped item(Journal.Item entry) {
        return plan.items().get(entry.number());
    }

    private static <T> Mono<Void> each(List<T> things, Function<T, Mono<Void>> step) {
        return Flux.fromIterable(things)
                .flatMap(step, Staging.PARALLEL_COLLECTIONS)
                .then();
    }
}
