package dev.shardkit.s3;

import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The uploads to one store, and the memory that they share. Each fills one part, and needs room only to send a full
 * one. So those that hold room wait for nothing but the store, and a small object, such as a lock, never queues.
 */
final class Uploads {
    /** The least that S3 allows. */
    static final int PART_BYTES = 5 << 20;

    private static final int PARTS_ON_THEIR_WAY =
            (int) Math.max(2, Math.min(32, Runtime.getRuntime().maxMemory() / 8 / PART_BYTES));

    /** Parts grow only late, because some stores want them all of one size. */
    private static final int SMALL_PARTS = 4000;

    private static final int PARTS_PER_DOUBLING = 2000;
    private static final long SETTLE_SECONDS = 10;

    private final Requests requests;
    private final Queue<byte[]> spare = new ConcurrentLinkedQueue<>();
    private final Semaphore room = new Semaphore(PARTS_ON_THEIR_WAY, true);
    private final Queue<CompletableFuture<Void>> ending = new ConcurrentLinkedQueue<>();

    Uploads(Requests requests) {
        this.requests = requests;
    }

    Mono<Void> write(String name, Flux<ByteBuffer> content) {
        return Mono.usingWhen(
                Mono.fromSupplier(() -> new Upload(this, requests, name)),
                upload -> content.concatMap(upload::append, 0).then(upload.finish()),
                upload -> Mono.empty(),
                (upload, error) -> abandon(upload),
                this::abandon);
    }

    private Mono<Void> abandon(Upload upload) {
        CompletableFuture<Void> ended = upload.abandon();
        ending.add(ended);
        return Mono.fromFuture(ended.whenComplete((done, error) -> ending.removeIf(CompletableFuture::isDone)), true);
    }

    /**
     * Waits a while for the last requests of cancelled writes. Whoever cleans up next must see what those have stored,
     * or it would appear afterwards.
     */
    void settle() {
        if (!ending.isEmpty()) {
            CompletableFuture.allOf(ending.toArray(CompletableFuture<?>[]::new))
                    .completeOnTimeout(null, SETTLE_SECONDS, TimeUnit.SECONDS)
                    .join();
        }
    }

    /** @param number from 1 */
    Part newPart(int number) {
        int doublings = number <= SMALL_PARTS ? 0 : 1 + (number - SMALL_PARTS - 1) / PARTS_PER_DOUBLING;
        return new Part(spare, PART_BYTES << doublings);
    }

    /** Waits for room to send a full part, and gives what frees that room. */
    Runnable admit(Part part) {
        int weight = Math.min(PARTS_ON_THEIR_WAY, part.length() / PART_BYTES);
        room.acquireUninterruptibly(weight);
        return () -> room.release(weight);
    }
}
