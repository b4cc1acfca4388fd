package dev.shardkit.repository;

import dev.shardkit.spi.Storage;
import dev.shardkit.support.Owner;
import dev.shardkit.support.Permits;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** This process's own {@link Lock}, which it writes again before it lapses. */
final class Lease {
    static final Duration LENGTH = Duration.ofMinutes(15);
    private static final Duration RENEWAL = Duration.ofMinutes(1);

    /** An owner gives its lock up well before others do, since their clocks may be ahead. */
    private static final Duration TRUSTED = Duration.ofMinutes(10);

    private final Storage storage;
    private final DocumentStore store;
    private final Lock.Role role;
    private final String id;
    private final Permits turn = new Permits(1);
    private Set<String> names = Set.of();
    private Set<String> uses = Set.of();
    private volatile boolean begun;
    private @Nullable Instant trustedUntil;
    private boolean lapsed;

    Lease(Storage storage, DocumentStore store, Lock.Role role, String id) {
        this.storage = storage;
        this.store = store;
        this.role = role;
        this.id = id;
    }

    String id() {
        return id;
    }

    /** From its next {@link #renew}, the lock names these in place of what it did. */
    synchronized void name(Collection<String> names, Collection<String> uses) {
        this.names = Set.copyOf(names);
        this.uses = Set.copyOf(uses);
    }

    /** One write at a time, so that an older content never replaces a newer. */
    Mono<Void> renew() {
        return turn.with(Mono.defer(() -> {
            begun = true;
            Instant now = Instant.now();
            Lock lock = lock(now.plus(LENGTH));
            return store.write(lock.object(), List.of(lock.toBson()))
                    .doOnNext(written -> renewed(now))
                    .then();
        }));
    }

    /** Renews the lock during some work, from when it is first written. */
    <T> Mono<T> during(Mono<T> work) {
        return Mono.firstWithSignal(
                work,
                Flux.interval(RENEWAL)
                        .onBackpressureDrop()
                        .filter(tick -> begun)
                        .concatMap(tick -> renew().onErrorComplete(), 0)
                        .then(Mono.never()));
    }

    /** Whether the lock may have lapsed at any time since it was first written. */
    synchronized boolean lapsed() {
        lapsed |= trustedUntil != null && trustedUntil.isBefore(Instant.now());
        return lapsed;
    }

    /** Whether the lock has never lapsed, and nobody has taken it away. */
    Mono<Boolean> held() {
        return Names.exists(storage, role.object(id)).map(there -> there && !lapsed());
    }

    /** Never fails, since a lock that is left behind lapses. */
    Mono<Void> drop() {
        return Mono.defer(() -> begun ? storage.delete(role.object(id)) : Mono.empty())
                .onErrorComplete();
    }

    private synchronized Lock lock(Instant expiresAt) {
        return new Lock(role, id, Owner.self(), expiresAt, names, uses);
    }

    private synchronized void renewed(Instant at) {
        lapsed = lapsed();
        trustedUntil = at.plus(TRUSTED);
    }
}
