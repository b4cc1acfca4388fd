package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.fill;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import dev.shardkit.it.Cli;
import dev.shardkit.it.Dump;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.SandboxCluster;
import dev.shardkit.it.cluster.TestCertificates;
import dev.shardkit.sandbox.SandboxSpec;
import java.io.IOException;
import java.io.StringWriter;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.util.List;
import java.util.Map;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.openssl.jcajce.JceOpenSSLPKCS8EncryptorBuilder;
import org.bouncycastle.openssl.jcajce.JcePEMEncryptorBuilder;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** TLS from PEM files, to mongos and to the shards. The client's certificate is its login, which proves that it is sent. */
class TlsIT {
    private static final String KEY_PASSWORD = "key pass+word";

    @TempDir
    static Path keys;

    private static TestCertificates certificates;
    private static SandboxCluster cluster;
    private static String plainUri;
    private static String x509Uri;

    @TempDir
    Path folder;

    enum Encoding {
        PKCS1,
        PKCS8,
        ENCRYPTED_PKCS1,
        ENCRYPTED_PKCS8
    }

    @BeforeAll
    static void start() {
        certificates = TestCertificates.writeTo(keys);
        cluster = Clusters.startPrivate(SandboxSpec.sharded(1)
                .withAuth("root", Logins.PASSWORD)
                .withTls(certificates.caFile(), certificates.serverPem()));
        fill(cluster.client(), "tls.rows", 3000, "old");
        for (String uri : List.of(cluster.uri(), cluster.shardUri("shard0"))) {
            try (MongoClient client = cluster.connect(uri)) {
                client.getDatabase("$external")
                        .runCommand(Document.parse(
                                "{createUser: 'CN=client,O=client', roles: [{role: 'backup', db: 'admin'}]}"));
            }
        }
        String address = cluster.sandbox().servers().get(0).address();
        plainUri = "mongodb://root:" + Logins.PASSWORD + "@" + address + "/";
        x509Uri = "mongodb://" + address + "/?authMechanism=MONGODB-X509";
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    @Tag(Clusters.SIDE_PATH)
    void aRealProcessBacksUpAndRestoresWithNothingOnStandardError() {
        Cli.Result backup = Launched.shardkit(List.of(
                        "backup",
                        "--uri",
                        plainUri,
                        "--repo",
                        folder,
                        "--tls-ca-file",
                        certificates.caFile(),
                        "--route",
                        "direct"))
                .result();
        Cli.run("restore", "--uri", cluster.uri(), "--repo", folder, "--include", "tls", "--rename", "tls.*=copy.*")
                .succeeded();

        assertThat(backup.succeeded().err().lines())
                .allMatch(line -> line.matches("(Taking a snapshot|Backing up) .*"));
        Dump.of(cluster.client(), "copy").assertSameAs(Dump.of(cluster.client(), "tls"));
    }

    @ParameterizedTest
    @EnumSource(Encoding.class)
    void aClientKeyIsReadInEveryEncoding(Encoding encoding) throws Exception {
        Path client = write("client.pem", clientPem(encoding));

        backup(
                        Map.of("SHARDKIT_TLS_KEY_PASSWORD", KEY_PASSWORD),
                        x509Uri,
                        "--tls-ca-file",
                        certificates.caFile(),
                        "--tls-certificate-key-file",
                        client)
                .succeeded();
    }

    @Test
    void theUriCanNameFilesWithWindowsLineEnds() throws Exception {
        Path client = write("my client.pem", clientPem(Encoding.ENCRYPTED_PKCS8).replace("\n", "\r\n"));
        Path ca = write("ca.pem", Files.readString(certificates.caFile()).replace("\n", "\r\n"));

        backup(
                        Map.of(),
                        x509Uri + "&tlsCAFile=" + escape(ca) + "&tlsCertificateKeyFile=" + escape(client)
                                + "&tlsCertificateKeyFilePassword=" + escape(KEY_PASSWORD))
                .succeeded();
    }

    @ParameterizedTest
    @EnumSource(names = {"ENCRYPTED_PKCS1", "ENCRYPTED_PKCS8"})
    void aMissingOrWrongKeyPasswordIsNamed(Encoding encoding) throws Exception {
        Path client = write("client.pem", clientPem(encoding));

        for (Map<String, String> environment :
                List.of(Map.<String, String>of(), Map.of("SHARDKIT_TLS_KEY_PASSWORD", "wrong"))) {
            backup(environment, x509Uri, "--tls-certificate-key-file", client)
                    .failed("is encrypted", "SHARDKIT_TLS_KEY_PASSWORD");
        }
    }

    @Test
    void theWrongFilesAreNamed() {
        String impatient = plainUri + "?serverSelectionTimeoutMS=3000";
        Path otherAuthority = TestCertificates.writeTo(folder).caFile();

        backup(Map.of(), impatient, "--tls-ca-file", otherAuthority)
                .failed("Cannot connect", "certificate is not trusted", "--tls-ca-file");
        backup(Map.of(), impatient).failed("Cannot connect", "TLS");
        backup(Map.of(), impatient, "--tls-ca-file", folder.resolve("absent.pem"))
                .failed("absent.pem", "no such file");
        backup(Map.of(), impatient, "--tls-certificate-key-file", otherAuthority)
                .failed("holds no private key");
    }

    private Cli.Result backup(Map<String, String> environment, String uri, Object... options) {
        return Cli.runWith(
                environment,
                "backup",
                "--uri",
                uri,
                "--repo",
                folder.resolve("repository"),
                "--route",
                "direct",
                List.of(options));
    }

    private static String clientPem(Encoding encoding) throws Exception {
        StringWriter text = new StringWriter();
        try (PEMParser parser = new PEMParser(Files.newBufferedReader(certificates.clientPem()));
                JcaPEMWriter pem = new JcaPEMWriter(text)) {
            pem.writeObject(parser.readObject());
            PrivateKey key = new JcaPEMKeyConverter()
                    .getKeyPair((PEMKeyPair) parser.readObject())
                    .getPrivate();
            char[] password = KEY_PASSWORD.toCharArray();
            switch (encoding) {
                case PKCS1 -> pem.writeObject(key);
                case PKCS8 -> pem.writeObject(new JcaPKCS8Generator(key, null));
                case ENCRYPTED_PKCS1 ->
                    pem.writeObject(
                            key,
                            new JcePEMEncryptorBuilder("AES-256-CBC")
                                    .setProvider(new BouncyCastleProvider())
                                    .build(password));
                case ENCRYPTED_PKCS8 ->
                    pem.writeObject(new JcaPKCS8Generator(
                            key,
                            new JceOpenSSLPKCS8EncryptorBuilder(JcaPKCS8Generator.AES_256_CBC)
                                    .setProvider(new BouncyCastleProvider())
                                    .setPassword(password)
                                    .build()));
            }
        }
        return text.toString();
    }

    private Path write(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name), text);
    }

    private static String escape(Object value) {
        return URLEncoder.encode(value.toString(), UTF_8).replace("+", "%20");
    }
}
