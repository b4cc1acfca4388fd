package dev.shardkit.sandbox;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.commons.codec.digest.DigestUtils;

/** Fetches an official server archive, and unpacks it only if it matches the SHA-256 published beside it. */
record OfficialDownload(String mirror) {
    private static final Duration ANSWER_LIMIT = Duration.ofSeconds(30);
    private static final Duration TRANSFER_LIMIT = Duration.ofMinutes(30);
    private static final String WAYS_OUT =
            " Try again, set SHARDKIT_MONGODB_MIRROR, or install MongoDB yourself and set SHARDKIT_MONGODB_BIN.";

    OfficialDownload {
        // The address appears in messages, so it must hold no password.
        if (!mirror.matches("https?://[\\w.:\\[\\]-]+(/[\\w./~%+-]*)?")) {
            throw new ShardkitException(
                    "SHARDKIT_MONGODB_MIRROR must be an http or https address with no login or query.");
        }
        mirror = mirror.replaceFirst("/+$", "");
    }

    void install(String archivePath, Path target, JobListener listener) throws IOException, InterruptedException {
        String url = mirror + "/" + archivePath;
        listener.notice("Downloading " + url + " into " + target + ". This is done once.");
        Folders.createPrivate(target);
        Path checksum = fetch(url + ".sha256", target.resolve("archive.sha256"));
        Path archive = fetch(url, target.resolve("archive.tgz"));
        String published = Files.readString(checksum, ISO_8859_1).strip().split("\\s", 2)[0];
        try (InputStream in = Files.newInputStream(archive)) {
            if (!DigestUtils.sha256Hex(in).equalsIgnoreCase(published)) {
                throw new ShardkitException(url + " does not match its published SHA-256 checksum." + WAYS_OUT);
            }
        }
        ServerArchive.unpack(archive, target.resolve("bin"));
        Files.delete(archive);
        Files.delete(checksum);
    }

    private static Path fetch(String url, Path file) throws InterruptedException {
        HttpClient http = HttpClient.newBuilder()
                .followRedirects(HttpClient.Redirect.NORMAL)
                .build();
        HttpRequest request =
                HttpRequest.newBuilder(URI.create(url)).timeout(ANSWER_LIMIT).build();
        Future<HttpResponse<Path>> transfer = http.sendAsync(request, HttpResponse.BodyHandlers.ofFile(file));
        try {
            int status =
                    transfer.get(TRANSFER_LIMIT.toSeconds(), TimeUnit.SECONDS).statusCode();
            // The official host answers 403 for a file that it does not have.
            if (status == 403 || status == 404) {
                throw new ShardkitException("There is no " + url + " (HTTP " + status
                        + "). Check the version, or install MongoDB yourself and set SHARDKIT_MONGODB_BIN.");
            }
            if (status != 200) {
                throw new ShardkitException("Cannot download " + url + " (HTTP " + status + ")." + WAYS_OUT);
            }
            return file;
        } catch (ExecutionException | TimeoutException e) {
            Throwable cause = e.getCause() != null ? e.getCause() : e;
            throw new ShardkitException("Cannot download " + url + " (" + cause + ")." + WAYS_OUT, cause);
        } finally {
            transfer.cancel(true);
        }
    }
}
