package dev.shardkit.repository;

import dev.shardkit.support.Words;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Keeps prunes away from what a job reads, or records, while it has the repository open. It is best effort, so that
 * read-only storage can be restored from.
 */
public final class Hold {
    private final Locks locks;
    private final Lease lease;
    private final Set<String> names = new HashSet<>();
    private final Set<String> uses = new HashSet<>();
    private @Nullable String recording;
    private volatile @Nullable String failure;

    Hold(Locks locks) {
        this.locks = locks;
        this.lease = locks.lease(Lock.Role.HOLD, Instant.now());
    }

    /** Fails with {@link Removing} if it is too late for one of them, and in no other way. */
    public Mono<Void> add(List<Manifest> backups, List<Recording> recordings) {
        List<String> backupIds = backups.stream().map(Manifest::id).toList();
        List<String> recordingIds = recordings.stream().map(Recording::id).toList();
        return write(() -> {
                    names.addAll(backupIds);
                    names.addAll(recordingIds);
                    backups.forEach(backup -> uses.addAll(backup.chain().uses()));
                })
                .then(locks.requireStaying(backupIds, recordingIds))
                .onErrorComplete(error -> !(error instanceof Removing));
    }

    /** Why the lock could not be written, if it could not. */
    public Optional<String> failure() {
        return Optional.ofNullable(failure);
    }

    /** Names the recording that is about to be written, in place of the one before. */
    Mono<Void> recording(String id) {
        return write(() -> {
            names.remove(recording);
            names.add(id);
            recording = id;
        });
    }

    <T> Mono<T> during(Mono<T> work) {
        return Mono.usingWhen(Mono.just(lease), held -> held.during(work), Lease::drop);
    }

    private Mono<Void> write(Runnable change) {
        return Mono.defer(() -> {
                    synchronized (this) {
                        change.run();
                        lease.name(names, uses);
                    }
                    return lease.renew();
                })
                .doOnError(error -> failure = Words.message(error))
                .onErrorComplete();
    }
}
