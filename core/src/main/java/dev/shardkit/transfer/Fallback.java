package dev.shardkit.transfer;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Faults;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import reactor.core.publisher.Mono;

/**
 * Lets a scan go on when the servers can no longer give its snapshot, by reading whatever is current. That is of use
 * only to a job that learns of every change since, and reads those documents again.
 */
public final class Fallback {
    private static final int TRIES = 3;

    private final Function<Throwable, Mono<Void>> permit;
    private final Set<Namespace> gone = ConcurrentHashMap.newKeySet();
    private volatile boolean live;

    /** @param permit is given what went wrong, and completes if the job can make up for it */
    public Fallback(Function<Throwable, Mono<Void>> permit) {
        this.permit = permit;
    }

    /** Whether any read may have seen more than the snapshot. */
    public boolean live() {
        return live;
    }

    /** Does without the snapshot from now on. */
    public void goLive() {
        live = true;
    }

    /** The collections that could not be read to the end, because they were dropped, renamed or replaced meanwhile. */
    public Set<Namespace> gone() {
        return gone;
    }

    /** Gives nothing if the collection turns out to be {@link #gone}. */
    public <T> Mono<T> unlessGone(Namespace name, Mono<T> read) {
        return Mono.defer(() -> gone.contains(name) ? Mono.empty() : read)
                .onErrorResume(
                        SnapshotLoss.CATALOG_CHANGED,
                        error -> permit.apply(error).then(Mono.fromRunnable(() -> gone.add(name))));
    }

    /** @param read is given the share as it can be read now */
    <T> Mono<T> attempt(Share share, Function<Share, Mono<T>> read) {
        return Mono.defer(() -> read.apply(live ? share.at(share.snapshot().outlived()) : share))
                .retryWhen(Faults.retry(TRIES, SnapshotLoss.UNAVAILABLE)
                        .doBeforeRetryAsync(
                                signal -> permit.apply(signal.failure()).then(Mono.fromRunnable(this::goLive))));
    }
}
