package dev.shardkit.schedule;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.repository.ScheduleStore;
import dev.shardkit.support.Owner;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * Keeps other schedulers out. Each writes a claim of its own and then looks for others, so of two that try at once at least
 * one sees the other, and steps back. A claim lapses when it is seen not to change, so no two clocks are ever compared.
 */
final class Lease {
    static final Duration LAPSE = Duration.ofMinutes(5);
    private static final Duration GIVE_UP = Duration.ofMinutes(4);
    private static final Duration RENEWAL = Duration.ofSeconds(30);
    private static final int LONGEST_WAIT_SECONDS = 30;

    private final Time time;
    private final String holder = Words.randomHex(16);
    private final Map<String, Sighting> sightings = new ConcurrentHashMap<>();
    private volatile int refusals;

    private record Claim(Owner owner, Instant renewed) {
        static final Claim UNREADABLE = new Claim(new Owner("", 0), Instant.EPOCH);
    }

    private record Sighting(Claim claim, Duration since) {}

    Lease(Time time) {
        this.time = time;
    }

    /**
     * Does the work, unless another holds the lease; and says which.
     *
     * @param work is given a signal that fails when the lease may soon pass to another
     */
    Mono<Boolean> holding(ScheduleStore store, String kind, Function<Mono<Void>, Mono<Void>> work) {
        String prefix = "lease-" + kind + "-";
        String name = prefix + holder;
        Mono<Boolean> claimed = Mono.usingWhen(
                Mono.just(name),
                mine -> renew(store, mine)
                        .then(free(store, prefix))
                        .delayUntil(free -> free ? renewing(store, mine, work) : Mono.empty()),
                mine -> store.delete(mine).onErrorComplete());
        return free(store, prefix)
                .flatMap(free -> free ? claimed : Mono.just(false))
                .doOnNext(held -> refusals = held ? 0 : refusals + 1);
    }

    /** How often in a row it was found taken. */
    int refusals() {
        return refusals;
    }

    /** Of random length, so that two who have stepped back for each other do not meet again. */
    Duration patience() {
        return Duration.ofSeconds(
                1 + ThreadLocalRandom.current().nextInt(Math.min(LONGEST_WAIT_SECONDS, 2 + refusals)));
    }

    /** A renewal is never cancelled by the end of the work, or it could land after the claim is deleted. */
    private Mono<Void> renewing(ScheduleStore store, String name, Function<Mono<Void>, Mono<Void>> work) {
        Sinks.Empty<Void> done = Sinks.empty();
        AtomicReference<Instant> renewed = new AtomicReference<>(time.now());
        Mono<Void> lost = time.until(() -> lapsing(renewed))
                .then(Mono.error(() -> new ShardkitException("The lease in the repository could not be renewed for "
                        + GIVE_UP.toMinutes() + " minutes, so another scheduler may take over.")));
        Mono<Void> renewal = Mono.defer(() -> {
            Instant start = time.now();
            return lapsing(renewed)
                    ? Mono.empty()
                    : renew(store, name)
                            .timeout(RENEWAL.multipliedBy(2), time.timers())
                            .doOnSuccess(stored -> renewed.updateAndGet(last -> lapsing(renewed) ? last : start))
                            .onErrorComplete();
        });
        Mono<Void> renewals = Mono.firstWithSignal(
                        done.asMono().thenReturn(false), time.pause(RENEWAL).thenReturn(true))
                .delayUntil(going -> going ? renewal : Mono.empty())
                .repeat()
                .all(Boolean::booleanValue)
                .then();
        return Mono.whenDelayError(Mono.defer(() -> work.apply(lost)).doOnTerminate(done::tryEmitEmpty), renewals);
    }

    /** By the wall clock, which unlike the timers goes on while the machine is suspended. */
    private boolean lapsing(AtomicReference<Instant> renewed) {
        return time.now().minus(GIVE_UP).isAfter(renewed.get());
    }

    private Mono<Void> renew(ScheduleStore store, String name) {
        Owner self = Owner.self();
        return Mono.defer(
                () -> store.write(name, doc("machine", self.machine(), "pid", self.pid(), "renewed", time.now())));
    }

    private Mono<Boolean> free(ScheduleStore store, String prefix) {
        return Mono.defer(() -> store.names()
                .filter(name -> name.startsWith(prefix) && !name.endsWith(holder))
                .collectList()
                .doOnNext(names -> sightings.keySet().retainAll(names))
                .flatMapIterable(Function.identity())
                .concatMap(name -> stands(store, name))
                .reduce(true, (free, stands) -> free && !stands));
    }

    private Mono<Boolean> stands(ScheduleStore store, String name) {
        return store.read(
                        name,
                        stored -> new Claim(
                                new Owner(Documents.text(stored, "machine"), Documents.number(stored, "pid")),
                                Standing.time(stored, "renewed")))
                .onErrorReturn(ShardkitException.class, Claim.UNREADABLE)
                .flatMap(claim ->
                        claim.owner().knownDead() || unchanged(name, claim).compareTo(LAPSE) >= 0
                                ? store.delete(name).thenReturn(false)
                                : Mono.just(true));
    }

    private Duration unchanged(String name, Claim claim) {
        Sighting first = sightings.merge(
                name,
                new Sighting(claim, time.steady()),
                (old, fresh) -> old.claim().equals(claim) ? old : fresh);
        return time.steady().minus(first.since());
    }
}
