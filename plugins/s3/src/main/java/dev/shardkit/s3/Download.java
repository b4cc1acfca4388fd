package dev.shardkit.s3;

import dev.shardkit.spi.Storage;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;

/** Reads one object. After a broken connection it asks for the rest, and only of the same version. */
final class Download {
    private static final int PIECE_BYTES = 1 << 20;

    private final Requests requests;
    private final String name;
    private final Task task = new Task();
    private final AtomicReference<ResponseInputStream<GetObjectResponse>> body = new AtomicReference<>();
    private volatile boolean closed;
    private @Nullable String version;
    private long length = -1;
    private long position;

    private Download(Requests requests, String name) {
        this.requests = requests;
        this.name = name;
    }

    static Flux<ByteBuffer> of(Requests requests, String name) {
        return Flux.using(() -> new Download(requests, name), Download::pieces, Download::close);
    }

    private Flux<ByteBuffer> pieces() {
        return task.step(Task.THREADS, () -> requests.send(task, "read", name, this::next))
                .repeat(() -> position < length)
                .onErrorMap(
                        error -> error instanceof Failure failure && failure.is("NoSuchKey"),
                        error -> new Storage.Missing(requests.address().locate(name)));
    }

    private ByteBuffer next(S3Client s3) {
        try {
            ResponseInputStream<GetObjectResponse> open = body.get();
            ResponseInputStream<GetObjectResponse> stream = open != null ? open : open(s3);
            byte[] piece = new byte[(int) Math.min(PIECE_BYTES, length - position)];
            if (stream.readNBytes(piece, 0, piece.length) < piece.length) {
                throw new EOFException("the answer ended early");
            }
            if (position + piece.length == length) {
                // Closing at the end keeps the connection for the next request.
                stream.close();
                body.set(null);
            }
            position += piece.length;
            return ByteBuffer.wrap(piece);
        } catch (IOException broken) {
            hangUp();
            throw new UncheckedIOException(broken);
        } catch (RuntimeException failed) {
            hangUp();
            throw failed;
        }
    }

    private ResponseInputStream<GetObjectResponse> open(S3Client s3) {
        Address address = requests.address();
        GetObjectRequest.Builder get =
                GetObjectRequest.builder().bucket(address.bucket()).key(address.key(name));
        ResponseInputStream<GetObjectResponse> stream =
                s3.getObject((position == 0 ? get : get.range("bytes=" + position + "-")).build());
        body.set(stream);
        if (closed) {
            hangUp();
        }
        GetObjectResponse answer = stream.response();
        if (answer.contentLength() == null) {
            throw new Failure.Improper("the store does not say how long it is");
        }
        if (position == 0) {
            length = answer.contentLength();
            version = answer.eTag();
        } else if (version == null || !version.equals(answer.eTag())) {
            throw new Failure.Improper("it was replaced while it was being read. Run the command again");
        } else if (!Objects.equals(answer.contentRange(), "bytes " + position + "-" + (length - 1) + "/" + length)) {
            throw new Failure.Improper("the connection broke, and the store does not send ranges of an object");
        }
        return stream;
    }

    private void close() {
        closed = true;
        task.callOff();
        if (body.get() != null) {
            Task.THREADS.execute(this::hangUp);
        }
    }

    /** Closing would read the rest of the object first. */
    private void hangUp() {
        ResponseInputStream<GetObjectResponse> stream = body.getAndSet(null);
        if (stream != null) {
            stream.abort();
        }
    }
}
