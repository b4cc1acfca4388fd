package dev.shardkit.s3;

import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CompletedPart;

/** Writes one object of unknown length: in one request if it fits a part, else as a multipart upload. */
final class Upload {
    private static final int MOST_PARTS = 10_000;

    /** Metadata that tells this write of an object from any other. */
    private static final String STAMP = "shardkit-write";

    private final Uploads uploads;
    private final Requests requests;
    private final String name;
    private final String bucket;
    private final String key;
    private final Task task = new Task();
    private final Map<Integer, CompletedPart> stored = new ConcurrentSkipListMap<>();
    private final AtomicReference<RuntimeException> failure = new AtomicReference<>();

    /** Everything that has been started on another thread and may not have ended. */
    private final List<CompletableFuture<Void>> running = new ArrayList<>();

    private final List<CompletableFuture<Void>> sending = new ArrayList<>();
    private volatile @Nullable Pending pending;
    private Part part;
    private int number = 1;

    Upload(Uploads uploads, Requests requests, String name) {
        this.uploads = uploads;
        this.requests = requests;
        this.name = name;
        this.bucket = requests.address().bucket();
        this.key = requests.address().key(name);
        this.part = uploads.newPart(number);
    }

    /** A full part is sent only when more has come, so the last one is never empty. */
    Mono<Void> append(ByteBuffer piece) {
        part.fill(piece);
        return piece.hasRemaining() ? step(this::sendFullPart).then(Mono.defer(() -> append(piece))) : Mono.empty();
    }

    Mono<Void> finish() {
        return step(() -> {
            Pending begun = pending;
            if (begun == null) {
                sendWhole();
            } else {
                send(begun, number, part);
                sending.forEach(CompletableFuture::join);
                complete(begun);
            }
        });
    }

    /** Aborts only once no part is on its way, since S3 may keep one that arrives later. Never fails. */
    CompletableFuture<Void> abandon() {
        task.callOff();
        // Twice, as a step that was running may have started one more part.
        return idle().thenCompose(done -> idle())
                .thenRunAsync(
                        () -> {
                            Pending begun = pending;
                            if (begun != null) {
                                begun.abort(new Task());
                            }
                        },
                        Task.THREADS)
                // The failure that led here is the one to report, and the next writer sweeps up.
                .exceptionally(error -> null);
    }

    private void sendWhole() {
        String md5 = md5(part);
        request(s3 -> s3.putObject(put -> put.bucket(bucket).key(key).contentMD5(md5), part.body()));
        part.recycle();
    }

    private void sendFullPart() {
        if (number == MOST_PARTS) {
            throw new ShardkitException("Cannot write " + requests.address().locate(name) + ": it needs more than "
                    + Words.count(MOST_PARTS, "part") + ", which S3 does not allow.");
        }
        Pending known = pending;
        Pending begun = known != null ? known : begin();
        Part full = part;
        int fullNumber = number;
        task.requireWanted();
        Runnable leave = uploads.admit(full);
        sending.removeIf(CompletableFuture::isDone);
        sending.add(start(() -> {
            try {
                send(begun, fullNumber, full);
            } catch (RuntimeException error) {
                failure.compareAndSet(null, error);
                task.callOff();
            } finally {
                leave.run();
            }
        }));
        part = uploads.newPart(++number);
    }

    private Pending begin() {
        String stamp = Words.randomHex(8);
        String id = request(s3 -> s3.createMultipartUpload(
                        create -> create.bucket(bucket).key(key).metadata(Map.of(STAMP, stamp)))
                .uploadId());
        Pending begun = new Pending(requests, name, stamp, id);
        pending = begun;
        begun.record(task);
        return begun;
    }

    private void send(Pending upload, int partNumber, Part bytes) {
        task.requireWanted();
        String md5 = md5(bytes);
        String tag = request(s3 -> s3.uploadPart(
                        put -> put.bucket(bucket)
                                .key(key)
                                .uploadId(upload.id())
                                .partNumber(partNumber)
                                .contentMD5(md5),
                        bytes.body())
                .eTag());
        stored.put(
                partNumber,
                CompletedPart.builder().partNumber(partNumber).eTag(tag).build());
        bytes.recycle();
    }

    private void complete(Pending upload) {
        task.requireWanted();
        // S3 would make an object of whichever parts it is told of.
        if (stored.size() != number) {
            throw new IllegalStateException(stored.size() + " parts of " + number + " were sent");
        }
        try {
            request(s3 -> s3.completeMultipartUpload(complete -> complete.bucket(bucket)
                    .key(key)
                    .uploadId(upload.id())
                    .multipartUpload(all -> all.parts(stored.values()))));
        } catch (Failure refused) {
            // An earlier try may have succeeded, and only its answer been lost.
            if (!refused.is("NoSuchUpload") || !exists(upload)) {
                throw refused;
            }
        }
        upload.forget(task);
    }

    private boolean exists(Pending upload) {
        try {
            return request(s3 -> s3.headObject(head -> head.bucket(bucket).key(key))).metadata().entrySet().stream()
                    .anyMatch(entry -> entry.getKey().equalsIgnoreCase(STAMP)
                            && entry.getValue().equals(upload.stamp()));
        } catch (Failure absent) {
            return false;
        }
    }

    /** Has the store check the body, unless the signature does that. Buckets with Object Lock insist on it. */
    private @Nullable String md5(Part bytes) {
        return requests.client().signsBodies() ? null : bytes.md5();
    }

    private <T> T request(Function<S3Client, T> request) {
        return requests.send(task, "write", name, request);
    }

    /** A part that fails calls the rest off, and its failure is reported in place of theirs. */
    private Mono<Void> step(Runnable work) {
        return task.step(
                        each -> {
                            var unused = start(each);
                        },
                        () -> {
                            work.run();
                            return true;
                        })
                .onErrorMap(CancellationException.class, stopped -> {
                    RuntimeException first = failure.get();
                    return first != null ? first : stopped;
                })
                .then();
    }

    private synchronized CompletableFuture<Void> start(Runnable work) {
        CompletableFuture<Void> started = CompletableFuture.runAsync(work, Task.THREADS);
        running.removeIf(CompletableFuture::isDone);
        running.add(started);
        return started;
    }

    private synchronized CompletableFuture<Void> idle() {
        return CompletableFuture.allOf(running.toArray(CompletableFuture<?>[]::new))
                .exceptionally(error -> null);
    }
}
