package dev.shardkit.webhook;

import dev.shardkit.spi.Notifier;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Whoever has the URL can post, so no message holds any part of it, nor of a reply, which may repeat it. */
final class Webhook implements Notifier {
    private static final Duration PATIENCE = Duration.ofSeconds(15);

    private final Format format;
    private final URI url;
    private @Nullable HttpClient client;

    Webhook(Format format, URI url) {
        this.format = format;
        this.url = url;
    }

    @Override
    public Mono<Void> send(Alert alert) {
        HttpRequest request = HttpRequest.newBuilder(url)
                .timeout(PATIENCE)
                .header("Content-Type", "application/json; charset=UTF-8")
                .header("User-Agent", "shardkit")
                .POST(HttpRequest.BodyPublishers.ofString(format.payload(alert).toJson()))
                .build();
        return Mono.fromFuture(() -> client().sendAsync(request, HttpResponse.BodyHandlers.discarding()))
                .onErrorMap(IOException.class, error -> failure(why(error)))
                .map(HttpResponse::statusCode)
                .filter(status -> status / 100 != 2)
                .flatMap(status -> Mono.error(failure("answered with HTTP status " + status + "." + advice(status))));
    }

    /** It follows no redirect. */
    private synchronized HttpClient client() {
        if (client == null) {
            client = HttpClient.newBuilder()
                    .version(HttpClient.Version.HTTP_1_1)
                    .connectTimeout(PATIENCE)
                    .build();
        }
        return client;
    }

    private static String why(IOException error) {
        if (error instanceof HttpTimeoutException) {
            return "gave no answer in " + PATIENCE.toSeconds() + " s.";
        } else if (error instanceof SSLException) {
            return "failed the TLS handshake. Check that Java trusts its certificate.";
        }
        return error instanceof ConnectException
                ? "cannot be reached. Check its host and port, and any proxy."
                : "broke the connection off.";
    }

    private static String advice(int status) {
        if (status == 400) {
            return " Check the format.";
        }
        return status < 500 && status != 429 ? " Check the URL." : "";
    }

    private ShardkitException failure(String what) {
        return new ShardkitException("The " + this + " " + what);
    }

    @Override
    public String toString() {
        return format + " webhook";
    }
}
