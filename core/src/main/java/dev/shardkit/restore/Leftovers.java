package dev.shardkit.restore;

import dev.shardkit.catalog.Listed;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Reserved;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import dev.shardkit.transfer.Ddl;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Deals with the restores that came before this one and did not end: finishing, discarding, or giving way to them. */
final class Leftovers {
    /** How long a restore of the same collections must be silent to count as dead. Others get far longer. */
    private static final Duration LEASE = Duration.ofSeconds(20);

    private static final Duration UNRELATED_LEASE = Duration.ofMinutes(15);
    private static final int PARALLEL_DROPS = 4;

    private final Cluster cluster;
    private final Ddl ddl;
    private final JobListener listener;

    /** A journal, as it stood when its owner was found dead. */
    record Dead(Journal journal, Journal.State state) {
        boolean isFinishedBy(Plan plan) {
            return state.swapping()
                    && state.fingerprint() == plan.fingerprint()
                    && state.items().stream().allMatch(item -> stillThere(item, plan));
        }

        List<Namespace> placed(Plan plan) {
            return state.items().stream()
                    .filter(item -> item.done() || isCopy(plan.existing().get(item.target()), item))
                    .map(Journal.Item::target)
                    .sorted()
                    .toList();
        }

        private static boolean isCopy(@Nullable Listed listed, Journal.Item item) {
            return listed != null && item.uuid() != null && item.uuid().equals(listed.uuid());
        }

        /** Someone may have dropped a copy since, and then there is nothing to finish with. */
        private boolean stillThere(Journal.Item item, Plan plan) {
            if (item.uuid() == null) {
                return !item.done() || plan.existing().containsKey(item.target());
            }
            return Stream.of(item.target(), Reserved.staging(item.target().database(), journal.id(), item.number()))
                    .map(plan.existing()::get)
                    .anyMatch(listed -> isCopy(listed, item));
        }

        Mono<Journal> claim() {
            return journal.claim(state).filter(Boolean::booleanValue).map(claimed -> journal);
        }
    }

    Leftovers(Cluster cluster, JobListener listener) {
        this.cluster = cluster;
        this.ddl = new Ddl(cluster);
        this.listener = listener;
    }

    /** The dead restores that this one is to deal with. Fails if a live one has any of the same collections. */
    Mono<List<Dead>> find(Plan plan) {
        Set<Namespace> ours = plan.names();
        return Journal.all(cluster)
                .flatMapIterable(Function.identity())
                .concatMap(journal -> journal.read().flatMap(state -> {
                    if (overlaps(state, ours)) {
                        return outlive(journal, state);
                    }
                    if (!state.owner().knownDead() && state.silence().compareTo(UNRELATED_LEASE) < 0) {
                        return Mono.empty();
                    }
                    if (state.swapping()) {
                        listener.notice("The restore of " + targets(state) + " from backup " + state.backup()
                                + " stopped while putting them in place. Run it again to finish, or drop the database "
                                + Reserved.DATABASE + " to give it up.");
                        return Mono.empty();
                    }
                    return Mono.just(new Dead(journal, state));
                }))
                .collectList();
    }

    /**
     * Two restores that start together miss each other in {@link #find}. Each looks again once its own journal is
     * written, so at least one sees the other. If both do, the one with the greater id gives way at once, and the other
     * waits for that.
     */
    Mono<Void> requireAlone(Journal ours, Plan plan) {
        return Journal.all(cluster)
                .flatMapIterable(Function.identity())
                .filter(rival -> !rival.id().equals(ours.id()))
                .concatMap(rival -> rival.read()
                        .filter(state -> overlaps(state, plan.names()))
                        .flatMap(state ->
                                rival.id().compareTo(ours.id()) < 0 ? Mono.just(state) : nextSign(rival, state)))
                .next()
                .flatMap(state -> Mono.error(running(state)));
    }

    /** Discards dead restores, and staging collections that no journal accounts for. */
    Mono<Void> sweep(List<Dead> dead, Plan plan) {
        Mono<Void> strays = Mono.defer(() -> {
            List<Namespace> staging = plan.existing().keySet().stream()
                    .filter(name -> Reserved.stagingJob(name).isPresent())
                    .toList();
            return staging.isEmpty()
                    ? Mono.empty()
                    : Journal.all(cluster)
                            .flatMap(journals -> drop(Flux.fromIterable(staging)
                                    .filter(name -> journals.stream().noneMatch(journal -> belongs(name, journal)))));
        });
        return Flux.fromIterable(dead)
                .concatMap(each -> each.claim()
                        .doOnNext(journal -> listener.notice(
                                each.state().swapping()
                                        ? "An earlier restore of " + targets(each.state())
                                                + " had put only some of them in place. It is abandoned, and the others stay as they were."
                                        : "Cleaning up after an interrupted restore of " + targets(each.state()) + "."))
                        .flatMap(this::discard))
                .then(strays);
    }

    /** Undoes what a restore did short of swapping, and ends its journal. */
    Mono<Void> discard(Journal journal) {
        return journal.read()
                .flatMap(state -> Flux.fromIterable(state.items())
                        .concatMap(this::putZonesBack)
                        .thenMany(Flux.fromIterable(state.items())
                                .map(item -> item.target().database())
                                .startWith(Reserved.DATABASE)
                                .distinct())
                        .concatMap(database -> Listed.in(cluster, database))
                        .flatMapIterable(Function.identity())
                        .map(Listed::name)
                        .filter(name -> belongs(name, journal))
                        .as(this::drop))
                .then(journal.end());
    }

    private Mono<Dead> outlive(Journal journal, Journal.State first) {
        if (dead(first)) {
            return Mono.just(new Dead(journal, first));
        }
        listener.notice("Another restore of " + targets(first) + " has not ended. Waiting up to " + LEASE.toSeconds()
                + " s for a sign of life.");
        return nextSign(journal, first)
                .filter(Leftovers::dead)
                .map(state -> new Dead(journal, state))
                .switchIfEmpty(Mono.error(() -> running(first)));
    }

    /** The journal once its owner has renewed it or is dead; empty if it has ended. */
    private static Mono<Journal.State> nextSign(Journal journal, Journal.State first) {
        return journal.read()
                .delaySubscription(Duration.ofMillis(200))
                .singleOptional()
                .repeat()
                .filter(now -> now.isEmpty()
                        || dead(now.get())
                        || !now.get().renewedAt().equals(first.renewedAt()))
                .next()
                .flatMap(Mono::justOrEmpty);
    }

    private static boolean dead(Journal.State state) {
        return state.owner().knownDead() || state.silence().compareTo(LEASE) > 0;
    }

    private static boolean overlaps(Journal.State state, Set<Namespace> names) {
        return state.items().stream().map(Journal.Item::target).anyMatch(names::contains);
    }

    private static ShardkitException running(Journal.State state) {
        return new ShardkitException(
                "Another restore of " + targets(state) + " is running. Let it end, or stop it, first.");
    }

    private Mono<Void> putZonesBack(Journal.Item item) {
        if (item.removedFrom() == null) {
            return Mono.empty();
        }
        return Listed.find(cluster, item.target())
                .filter(now -> now.map(Listed::uuid).equals(Optional.ofNullable(item.removedFrom())))
                .flatMap(unreplaced -> ddl.addZones(item.target(), item.removedZones()));
    }

    private Mono<Void> drop(Flux<Namespace> names) {
        return names.flatMap(ddl::drop, PARALLEL_DROPS).then();
    }

    private static boolean belongs(Namespace name, Journal journal) {
        return Reserved.stagingJob(name).equals(Optional.of(journal.id()));
    }

    private static String targets(Journal.State state) {
        return Words.some(
                state.items().stream().map(Journal.Item::target).sorted().toList());
    }
}
