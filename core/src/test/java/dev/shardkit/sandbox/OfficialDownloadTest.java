package dev.shardkit.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A machine with no server and no conda, whose mirror is a local HTTP server. */
class OfficialDownloadTest {
    private static final String VERSION = "7.0.34";

    @TempDir
    Path cache;

    private final Map<String, byte[]> files = new ConcurrentHashMap<>();
    private volatile boolean cutShort;
    private HttpServer mirror;
    private String archivePath;

    @BeforeEach
    void startMirror() throws IOException {
        archivePath = "/" + Platform.current().archive(VERSION);
        mirror = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        mirror.createContext("/", this::serve);
        mirror.start();
    }

    @AfterEach
    void stopMirror() {
        mirror.stop(0);
    }

    @Test
    void installsTheServersOnceAndNothingElse() throws Exception {
        publish(archive(VERSION, "top/README", "top/bin/mongod", "top/bin/mongos"));

        ServerBinaries binaries = find();

        assertThat(binaries.version()).isEqualTo(VERSION);
        assertThat(binaries.mongos()).isExecutable().startsWith(cache);
        assertThat(binaries.folder().getParent().toFile().list()).containsExactlyInAnyOrder("bin", ".complete");
        files.clear();
        assertThat(find()).isEqualTo(binaries);
    }

    @Test
    void refusesAWrongChecksum() throws IOException {
        publish(archive(VERSION, "top/bin/mongod", "top/bin/mongos"));
        files.put(archivePath, archive(VERSION, "other/bin/mongod", "other/bin/mongos"));

        assertRefused("does not match its published SHA-256");
    }

    @Test
    void refusesAnArchiveWithNoChecksum() throws IOException {
        files.put(archivePath, archive(VERSION, "top/bin/mongod", "top/bin/mongos"));

        assertRefused(".sha256 (HTTP 404)");
    }

    @Test
    void namesAnArchiveThatIsNotThere() throws IOException {
        publish(new byte[1]);
        files.remove(archivePath);

        assertRefused(archivePath + " (HTTP 404)");
    }

    @Test
    void aTransferThatBreaksOffFailsAndTheNextSucceeds() throws Exception {
        publish(archive(VERSION, "top/bin/mongod", "top/bin/mongos"));
        cutShort = true;
        assertRefused("Cannot download");

        cutShort = false;
        assertThat(find().version()).isEqualTo(VERSION);
    }

    @Test
    void refusesAnEntryThatPointsOutOfTheFolder() throws IOException {
        publish(archive(VERSION, "top/../../bin/mongod", "top/bin/mongos"));

        assertRefused("points out of its folder");
    }

    @Test
    void refusesAnArchiveWithoutBothServers() throws IOException {
        publish(archive(VERSION, "top/bin/mongod"));

        assertRefused("lacks bin/mongod or bin/mongos");
    }

    @Test
    void refusesAnotherVersion() throws IOException {
        publish(archive("7.0.1", "top/bin/mongod", "top/bin/mongos"));

        assertRefused("received 7.0.1");
    }

    @Test
    void refusesAMirrorWithAPasswordWithoutPrintingIt() {
        assertThatThrownBy(() -> new OfficialDownload("http://me:hunter2@127.0.0.1/"))
                .hasMessageContaining("no login")
                .hasMessageNotContaining("hunter2");
    }

    private void assertRefused(String reason) {
        assertThatThrownBy(this::find).isInstanceOf(ShardkitException.class).hasMessageContaining(reason);
        assertThat(cache.resolve("programs").toFile().list()).containsExactly("mongodb-" + VERSION + ".lock");
    }

    private ServerBinaries find() throws IOException, InterruptedException {
        String url = "http://127.0.0.1:" + mirror.getAddress().getPort() + "/";
        var machine = new Machine(
                Map.of("SHARDKIT_CACHE", cache.toString(), "SHARDKIT_MONGODB_MIRROR", url), new Properties());
        return new BinaryFinder(machine, JobListener.SILENT)
                .find(SandboxSpec.sharded(1).withVersion(VERSION));
    }

    private void publish(byte[] archive) {
        files.put(archivePath, archive);
        files.put(archivePath + ".sha256", (DigestUtils.sha256Hex(archive) + "  mongodb.tgz\n").getBytes(UTF_8));
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            String path = exchange.getRequestURI().getPath();
            byte[] body = files.get(path);
            if (body == null) {
                exchange.sendResponseHeaders(404, -1);
                return;
            }
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody()
                    .write(body, 0, cutShort && path.equals(archivePath) ? body.length / 2 : body.length);
            exchange.getResponseBody().flush();
        }
    }

    private static byte[] archive(String version, String... names) throws IOException {
        byte[] program = ("#!/bin/sh\necho 'db version v" + version + "'\n").getBytes(UTF_8);
        var bytes = new ByteArrayOutputStream();
        try (var tar = new TarArchiveOutputStream(new GZIPOutputStream(bytes))) {
            for (String name : names) {
                var entry = new TarArchiveEntry(name);
                entry.setSize(program.length);
                tar.putArchiveEntry(entry);
                tar.write(program);
                tar.closeArchiveEntry();
            }
        }
        return bytes.toByteArray();
    }
}
