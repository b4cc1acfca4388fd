package dev.shardkit.support;

import reactor.core.publisher.Mono;

/** Shares half of the heap among the steps of one job, so that fewer run at once where documents are large. */
public final class HeapBudget {
    private static final int MIB = 1 << 20;

    private final Permits mebibytes = new Permits(mebibytes(Runtime.getRuntime().maxMemory() / 2));

    /** Runs the work once that many bytes are free; or alone, if it needs more than there is. */
    public <T> Mono<T> with(long bytes, Mono<T> work) {
        return mebibytes.with(mebibytes(bytes), work);
    }

    private static int mebibytes(long bytes) {
        return (int) Math.min(Integer.MAX_VALUE, 1 + bytes / MIB);
    }
}
