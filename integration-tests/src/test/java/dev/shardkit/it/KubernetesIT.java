package dev.shardkit.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.faults.Setup;
import dev.shardkit.sandbox.CondaForge;
import dev.shardkit.support.JobListener;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The shipped manifests, as a real API server judges them. It has no nodes, so nothing runs. */
@Tag(Clusters.LONG)
class KubernetesIT {
    private static final Path MANIFESTS = Path.of(System.getProperty("shardkit.root"), "deploy", "kubernetes");
    private static final Pattern KIND = Pattern.compile("(?m)^apiVersion: (\\S+)\\nkind: (\\S+)$");
    private static final String TOKEN = "only-for-this-test";
    private static final List<Process> SERVERS = new ArrayList<>();

    private static HttpClient client;
    private static String api;

    @BeforeAll
    static void startApiServer(@TempDir Path folder) throws Exception {
        String etcd = "http://127.0.0.1:" + freePort();
        start(
                folder,
                program("etcd", "etcd", "3.4.16"),
                "--data-dir=" + folder.resolve("etcd"),
                "--listen-client-urls=" + etcd,
                "--advertise-client-urls=" + etcd,
                "--listen-peer-urls=http://127.0.0.1:" + freePort());
        int port = freePort();
        // The server makes this key before it looks for one to sign service accounts with.
        Path key = folder.resolve("apiserver.key");
        start(
                folder,
                program("kube-apiserver", "kubernetes-server", "1.34.3"),
                "--etcd-servers=" + etcd,
                "--cert-dir=" + folder,
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                "--secure-port=" + port,
                "--token-auth-file=" + Files.writeString(folder.resolve("tokens"), TOKEN + ",test,1,system:masters\n"),
                "--service-account-key-file=" + key,
                "--service-account-signing-key-file=" + key,
                "--service-account-issuer=https://127.0.0.1",
                "--service-cluster-ip-range=10.0.0.0/24");
        api = "https://127.0.0.1:" + port;
        String namespace =
                "{apiVersion: v1, kind: Namespace, metadata: {name: test, labels: {pod-security.kubernetes.io/warn: restricted}}}";
        Setup.eventually().ignoreExceptions().untilAsserted(() -> {
            client = trusting(folder.resolve("apiserver.crt"));
            assertThat(post("/api/v1/namespaces", namespace).statusCode()).isEqualTo(201);
        });
    }

    @AfterAll
    static void stopServers() {
        SERVERS.forEach(server -> server.destroyForcibly().onExit().join());
    }

    static List<Path> manifests() throws IOException {
        try (Stream<Path> files = Files.list(MANIFESTS)) {
            return files.sorted().toList();
        }
    }

    @ParameterizedTest
    @MethodSource("manifests")
    void isAcceptedWithoutAWarning(Path manifest) throws Exception {
        HttpResponse<String> answer = check(Files.readString(manifest));

        assertThat(answer.statusCode()).as(answer.body()).isEqualTo(201);
        assertThat(answer.headers().allValues("Warning")).isEmpty();
    }

    @Test
    void theServerWouldNoticeAMistake() throws Exception {
        String manifest = Files.readString(MANIFESTS.resolve("restore.yaml"));

        assertThat(check(manifest.replace("completions:", "completion:")).statusCode())
                .isEqualTo(400);
        assertThat(check(manifest.replace("runAsNonRoot: true", "runAsNonRoot: false"))
                        .headers()
                        .allValues("Warning"))
                .isNotEmpty();
    }

    private static HttpResponse<String> check(String manifest) throws Exception {
        Matcher kind = KIND.matcher(manifest);
        assertThat(kind.find()).isTrue();
        return post(
                "/apis/" + kind.group(1) + "/namespaces/test/" + kind.group(2).toLowerCase(Locale.ROOT)
                        + "s?dryRun=All&fieldValidation=Strict",
                manifest);
    }

    private static HttpResponse<String> post(String path, String yaml) throws Exception {
        return client.send(
                HttpRequest.newBuilder(URI.create(api + path))
                        .header("Authorization", "Bearer " + TOKEN)
                        .header("Content-Type", "application/yaml")
                        .POST(HttpRequest.BodyPublishers.ofString(yaml))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    private static HttpClient trusting(Path certificates) throws IOException, GeneralSecurityException {
        KeyStore trusted = KeyStore.getInstance("PKCS12");
        trusted.load(null, null);
        try (InputStream in = Files.newInputStream(certificates)) {
            for (Certificate certificate :
                    CertificateFactory.getInstance("X.509").generateCertificates(in)) {
                trusted.setCertificateEntry("server" + trusted.size(), certificate);
            }
        }
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(trusted);
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(null, trust.getTrustManagers(), null);
        return HttpClient.newBuilder().sslContext(tls).build();
    }

    private static Path program(String name, String from, String version) {
        return CondaForge.program(name, from, version, JobListener.SILENT).block();
    }

    private static void start(Path folder, Path program, String... arguments) throws IOException {
        SERVERS.add(new ProcessBuilder(Stream.concat(Stream.of(program.toString()), Stream.of(arguments))
                        .toList())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve(program.getFileName() + ".log").toFile())
                .start());
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }
}
