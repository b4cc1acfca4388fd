package dev.shardkit.s3;

import dev.shardkit.spi.Storage;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CommonPrefix;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.S3Object;

/** A repository under a prefix of a bucket. */
final class S3Storage implements Storage {
    /** S3 copies up to 5 GB in one request, but may take longer over that than a request is given. */
    private static final long LARGEST_COPY = 2L << 30;

    private final Address address;
    private final Requests requests;
    private final Uploads uploads;

    /** @param next where the listing goes on; null at its end */
    private record Page(List<String> names, @Nullable String next) {}

    S3Storage(Address address) {
        this.address = address;
        this.requests = new Requests(address);
        this.uploads = new Uploads(requests);
    }

    @Override
    public String locate(String name) {
        return address.locate(name);
    }

    @Override
    public Mono<Void> write(String name, Flux<ByteBuffer> content) {
        return uploads.write(name, content);
    }

    @Override
    public Flux<ByteBuffer> read(String name) {
        return Download.of(requests, name);
    }

    /** The answer to a HEAD has no body, so no error code either. */
    @Override
    public Mono<Long> size(String name) {
        return Task.of(task -> requests.send(task, "read", name, s3 -> {
                    Long size = s3.headObject(
                                    head -> head.bucket(address.bucket()).key(address.key(name)))
                            .contentLength();
                    if (size == null) {
                        throw new Failure.Improper("the store does not say how long it is");
                    }
                    return size;
                }))
                .onErrorMap(Failure.class, failure -> failure.status() == 404 ? new Missing(locate(name)) : failure);
    }

    /** Within the store, where it can do that. */
    @Override
    public Mono<Void> copy(String from, String to) {
        Mono<Void> through = Storage.super.copy(from, to);
        Mono<Void> within = Task.of(task -> requests.send(
                        task,
                        "write",
                        to,
                        s3 -> s3.copyObject(copy -> copy.sourceBucket(address.bucket())
                                .sourceKey(address.key(from))
                                .destinationBucket(address.bucket())
                                .destinationKey(address.key(to)))))
                .then()
                .onErrorResume(
                        Failure.class,
                        failure -> failure.status() == 501 || failure.is("NoSuchKey") ? through : Mono.error(failure));
        return size(from).flatMap(size -> size > LARGEST_COPY ? through : within);
    }

    @Override
    public Flux<String> list(String folder) {
        return page(folder, null)
                .expand(page -> page.next() == null ? Mono.empty() : page(folder, page.next()))
                .concatMapIterable(Page::names, 1);
    }

    private Mono<Page> page(String folder, @Nullable String token) {
        return Task.of(task -> {
            uploads.settle();
            return requests.send(task, "list", folder, s3 -> page(s3, folder, token));
        });
    }

    private Page page(S3Client s3, String folder, @Nullable String token) {
        String prefix = address.key(folder.isEmpty() ? "" : folder + "/");
        ListObjectsV2Response answer = s3.listObjectsV2(list ->
                list.bucket(address.bucket()).prefix(prefix).delimiter("/").continuationToken(token));
        String next = answer.nextContinuationToken();
        List<String> keys = Stream.concat(
                        answer.contents().stream().map(S3Object::key),
                        answer.commonPrefixes().stream().map(CommonPrefix::prefix))
                .toList();
        // The SDK reads any web page as a listing of nothing, and a part of a listing must not pass for the whole.
        if (answer.isTruncated() == null
                || (answer.isTruncated() && (next == null || next.isEmpty() || next.equals(token)))
                || !keys.stream().allMatch(key -> key.startsWith(prefix))) {
            throw new Failure.Improper("the answer of " + requests.client().server()
                    + " is not a whole S3 listing. Check that the endpoint is the store's S3 interface");
        }
        // Consoles make a folder as an empty object with the folder's own name.
        List<String> names = keys.stream()
                .map(key -> key.substring(prefix.length()))
                .map(name -> name.endsWith("/") ? name.substring(0, name.length() - 1) : name)
                .filter(name -> !name.isEmpty())
                .toList();
        return new Page(names, answer.isTruncated() ? next : null);
    }

    /** Unlike S3, some stores refuse to delete what is not there. */
    @Override
    public Mono<Void> delete(String name) {
        return Task.of(task -> {
                    uploads.settle();
                    Pending.abortIfNote(requests, task, name);
                    return requests.send(
                            task,
                            "delete",
                            name,
                            s3 -> s3.deleteObject(
                                    delete -> delete.bucket(address.bucket()).key(address.key(name))));
                })
                .onErrorComplete(error -> error instanceof Failure failure && failure.is("NoSuchKey"))
                .then();
    }

    @Override
    public void close() {
        Task.THREADS.execute(() -> {
            uploads.settle();
            requests.close();
        });
    }
}
