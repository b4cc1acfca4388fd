package dev.shardkit.benchmark;

import static java.util.Objects.requireNonNull;

import dev.shardkit.sandbox.CondaForge;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.MultipartUpload;
import software.amazon.awssdk.services.s3.model.S3Object;

/** A MinIO server from conda-forge on loopback, for tests and the benchmark. It and its files end with this JVM. */
public final class S3Server implements AutoCloseable {
    public static final String ACCESS_KEY = "shardkit-test";
    public static final String SECRET_KEY = "not-a-real-secret";

    static final String VERSION = "2025.01.20.14.49.07";

    private static final Duration START_LIMIT = Duration.ofMinutes(1);
    private static final int START_TRIES = 3;

    /** Only this JVM holds the shell's input open. */
    private static final String SCRIPT = """
            trap '' HUP INT TERM
            folder=$1
            shift
            "$@" </dev/null >"$folder/log" 2>&1 &
            read -r never
            kill -9 $! && wait $!
            rm -rf -- "$folder"
            """;

    private static @Nullable S3Server shared;

    private final Path folder;
    private final int port;
    private final Process shell;
    private final S3Client client;

    private S3Server(Path program, Path parent) throws IOException {
        folder = Files.createTempDirectory(parent, "shardkit-s3-");
        try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        ProcessBuilder builder = new ProcessBuilder(
                        "/bin/sh",
                        "-c",
                        SCRIPT,
                        "s3-server",
                        folder.toString(),
                        program.toString(),
                        "server",
                        "--quiet",
                        "--address=127.0.0.1:" + port,
                        "--certs-dir=" + folder.resolve("certs"),
                        folder.resolve("data").toString())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD);
        builder.environment().keySet().removeIf(name -> name.startsWith("MINIO_"));
        builder.environment()
                .putAll(Map.of(
                        "HOME",
                        folder.toString(),
                        "MINIO_ROOT_USER",
                        ACCESS_KEY,
                        "MINIO_ROOT_PASSWORD",
                        SECRET_KEY,
                        // Else it asks its makers for news.
                        "MINIO_UPDATE",
                        "off",
                        "MINIO_CALLHOME_ENABLE",
                        "off",
                        "MINIO_BROWSER",
                        "off"));
        shell = builder.start();
        client = S3Client.builder()
                .endpointOverride(URI.create(endpoint()))
                .forcePathStyle(true)
                .region(Region.US_EAST_1)
                .credentialsProvider(
                        StaticCredentialsProvider.create(AwsBasicCredentials.create(ACCESS_KEY, SECRET_KEY)))
                .build();
    }

    /** The one that the tests of this JVM share. */
    public static synchronized S3Server shared() {
        if (shared == null) {
            shared = start(Path.of(System.getProperty("java.io.tmpdir")));
        }
        return shared;
    }

    static S3Server start(Path parent) {
        Path program = requireNonNull(CondaForge.program("minio", "minio-server", VERSION, Benchmark.PROGRESS)
                .block());
        try {
            // Another process may take the port first.
            for (int attempt = 1; ; attempt++) {
                S3Server server = new S3Server(program, parent);
                if (server.comesUp()) {
                    return server;
                }
                String log = Files.readString(server.folder.resolve("log"));
                server.close();
                if (attempt == START_TRIES) {
                    throw new ShardkitException("The S3 server did not start:\n" + log);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private boolean comesUp() {
        Instant start = Instant.now();
        while (Instant.now().isBefore(start.plus(START_LIMIT))) {
            try {
                client.listBuckets();
                return true;
            } catch (SdkException notYet) {
                if (Files.exists(folder.resolve("log"))
                        && shell.children().findAny().isEmpty()) {
                    return false;
                }
                LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
            }
        }
        return false;
    }

    public int port() {
        return port;
    }

    public String endpoint() {
        return "http://127.0.0.1:" + port;
    }

    /** For looking behind the product's back. */
    public S3Client client() {
        return client;
    }

    public String newBucket() {
        String bucket = "bucket-" + Words.randomHex(8);
        client.createBucket(create -> create.bucket(bucket));
        return bucket;
    }

    /** A location in a new bucket, which names this server. The build gives the tests' JVMs the keys. */
    public String newRepository() {
        return "s3://" + newBucket() + "/backups?endpoint=" + endpoint();
    }

    /** What leads a process to this server, and to nothing else of AWS's. */
    Map<String, String> variables() {
        return Map.of(
                "AWS_ENDPOINT_URL",
                endpoint(),
                "AWS_ACCESS_KEY_ID",
                ACCESS_KEY,
                "AWS_SECRET_ACCESS_KEY",
                SECRET_KEY,
                "AWS_REGION",
                Region.US_EAST_1.id(),
                "AWS_CONFIG_FILE",
                "/dev/null",
                "AWS_SHARED_CREDENTIALS_FILE",
                "/dev/null",
                "AWS_EC2_METADATA_DISABLED",
                "true");
    }

    public List<S3Object> objects(String bucket) {
        return client.listObjectsV2Paginator(list -> list.bucket(bucket)).contents().stream()
                .toList();
    }

    /** The multipart uploads of one object that are neither complete nor aborted. MinIO lists them by no shorter prefix. */
    public List<MultipartUpload> uploads(String bucket, String key) {
        return client.listMultipartUploads(list -> list.bucket(bucket).prefix(key))
                .uploads();
    }

    double cpuSeconds() {
        return shell.children()
                .flatMap(server -> server.info().totalCpuDuration().stream())
                .mapToDouble(time -> time.toNanos() / 1e9)
                .sum();
    }

    @Override
    public void close() throws IOException {
        client.close();
        shell.getOutputStream().close();
        shell.onExit().join();
    }
}
