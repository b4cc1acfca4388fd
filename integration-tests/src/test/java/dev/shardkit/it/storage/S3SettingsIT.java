package dev.shardkit.it.storage;

import static dev.shardkit.benchmark.S3Server.ACCESS_KEY;
import static dev.shardkit.benchmark.S3Server.SECRET_KEY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.benchmark.S3Server;
import dev.shardkit.it.Cli;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.TestCertificates;
import dev.shardkit.it.faults.Launched;
import dev.shardkit.it.storage.FaultProxy.Fault;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How the store and its credentials are found, and what is said when they are wrong. Variables need a real process. */
class S3SettingsIT {
    private static final S3Server SERVER = S3Server.shared();
    private static final String REACHED = "is not a shardkit repository: it is empty";
    private static final Map<String, String> NO_KEYS = Map.of("AWS_ACCESS_KEY_ID", "", "AWS_SECRET_ACCESS_KEY", "");

    private final String repo = "s3://" + SERVER.newBucket();

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            s3://                                                 | s3://BUCKET/PREFIX
            s3://id:hunter2@bucket/x                              | AWS_ACCESS_KEY_ID
            s3://id:hunter2/more@bucket                           | AWS_ACCESS_KEY_ID
            s3://127.0.0.1:9000/bucket                            | AWS_ENDPOINT_URL
            s3://bucket/a/../b                                    | . or ..
            s3://bucket?secret=hunter2                            | unknown option
            s3://bucket?region                                    | Give region one value
            s3://bucket?region=a&region=b                         | Give region one value
            s3://bucket?region=eu west                            | like eu-west-1
            s3://bucket?path-style=yes                            | true or false
            s3://bucket?retry-seconds=-1                          | whole number
            s3://bucket?endpoint=127.0.0.1:1                      | https://HOST
            s3://bucket?endpoint=http://id:hunter2@127.0.0.1:1    | no keys in it
            s3://bucket?profile=absent                            | no AWS profile 'absent'
            s3://bucket?endpoint=http://127.0.0.1:1               | no usable answer came from http://127.0.0.1:1
            """)
    void aWrongLocationIsExplained(String location, String message) {
        assertThat(Cli.run("list", "--repo", location).failed(message).err()).doesNotContain("hunter2");
    }

    @Test
    void aMissingBucketIsNotAnEmptyRepository() {
        Cli.run("list", "--repo", "s3://absent/x?endpoint=" + SERVER.endpoint())
                .failed("s3://absent/x", "NoSuchBucket", "create it");
    }

    @Test
    void wrongKeysAreNamedAndNotShown() {
        Cli.Result wrong = list(Map.of("AWS_SECRET_ACCESS_KEY", "hunter2hunter2", "SHARDKIT_DEBUG", "1"), repo);

        assertThat(wrong.exitCode()).isOne();
        assertThat(wrong.err()).contains("Check AWS_SECRET_ACCESS_KEY").doesNotContain("hunter2", ACCESS_KEY);
    }

    @Test
    void noCredentialsAreSaidInOneLine() {
        assertThat(list(NO_KEYS, repo)
                        .failed("no AWS credentials were found. Set")
                        .err())
                .hasLineCount(1);
    }

    @Test
    @Tag("long")
    void anUnknownKeyIsNamed() {
        list(Map.of("AWS_ACCESS_KEY_ID", "somebody-else"), repo).failed("Check AWS_ACCESS_KEY_ID");
    }

    @Test
    void aProfileGivesEndpointRegionAndKeys() throws IOException {
        try (FaultProxy proxy = FaultProxy.plain(SERVER)) {
            Path config = Files.writeString(folder.resolve("config"), """
                    [profile store]
                    region = eu-north-1
                    services = own
                    [services own]
                    s3 =
                      endpoint_url = %s
                    [default]
                    endpoint_url = http://127.0.0.1:1
                    """.formatted(proxy.endpoint()));
            Path keys = Files.writeString(
                    folder.resolve("credentials"),
                    "[store]\naws_access_key_id = %s\naws_secret_access_key = %s\n".formatted(ACCESS_KEY, SECRET_KEY));

            Launched.shell("unset AWS_ENDPOINT_URL AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY; AWS_PROFILE=store"
                            + " AWS_CONFIG_FILE='%s' AWS_SHARED_CREDENTIALS_FILE='%s' '%s/bin/shardkit' list --repo %s"
                                    .formatted(config, keys, System.getProperty("shardkit.root"), repo))
                    .failed(REACHED);

            assertThat(proxy.seen("GET").get(0).header("Authorization").orElseThrow())
                    .contains("/eu-north-1/s3/");
        }
    }

    /** As on Kubernetes. The proxy answers in place of the token service. */
    @Test
    @Tag("long")
    void aWebIdentityIsExchangedForKeys() throws IOException {
        try (FaultProxy proxy = FaultProxy.plain(SERVER)) {
            Map<String, String> variables = new HashMap<>(NO_KEYS);
            variables.put("AWS_ENDPOINT_URL", proxy.endpoint());
            variables.put("AWS_REGION", "us-east-1");
            variables.put("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/backup");
            variables.put(
                    "AWS_WEB_IDENTITY_TOKEN_FILE",
                    Files.writeString(folder.resolve("token"), "hunter2").toString());
            proxy.on("POST", 1, Fault.reply(403, "", """
                    <ErrorResponse><Error><Code>AccessDenied</Code><Message>Not your role</Message></Error></ErrorResponse>"""));
            proxy.on("POST", 1, Fault.reply(200, "", """
                    <AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
                    <AccessKeyId>temporary</AccessKeyId><SecretAccessKey>temporary-secret</SecretAccessKey>
                    <SessionToken>session</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>
                    </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>"""));

            assertThat(list(variables, repo)
                            .failed("no AWS credentials were found (Not your role")
                            .err())
                    .doesNotContain("hunter2");
            list(variables, repo).failed();

            assertThat(proxy.seen("GET").get(0).header("X-Amz-Security-Token")).contains("session");
        }
    }

    @Test
    void overTlsTheAuthorityIsCheckedAndSoIsEachBody() throws Exception {
        TestCertificates certificates = TestCertificates.writeTo(folder);
        try (FaultProxy proxy = FaultProxy.tls(SERVER, identity(certificates.serverPem()))) {
            String location = repo + "?endpoint=" + proxy.endpoint();
            Cli.run("list", "--repo", location).failed("AWS_CA_BUNDLE");
            assertThat(proxy.seen("")).isEmpty();

            proxy.on("PUT .*/shardkit.json", 1, Fault.FLIP_BIT);
            Launched.shardkit(
                            Map.of("AWS_CA_BUNDLE", certificates.caFile().toString()),
                            List.of(
                                    "backup",
                                    "--repo",
                                    location,
                                    "--uri",
                                    Clusters.standalone().uri(),
                                    "--include",
                                    "admin"))
                    .result();

            assertThat(proxy.seen("PUT .*/shardkit.json")).hasSize(2);
            assertThat(SERVER.client()
                            .getObjectAsBytes(get ->
                                    get.bucket(repo.substring("s3://".length())).key("shardkit.json"))
                            .asString(UTF_8))
                    .isEqualTo("{\"format\": 1, \"encryption\": \"none\"}\n");
        }
    }

    private static Cli.Result list(Map<String, String> variables, String location) {
        Map<String, String> all = new HashMap<>(Map.of("AWS_ENDPOINT_URL", SERVER.endpoint()));
        all.putAll(variables);
        return Launched.shardkit(all, List.of("list", "--repo", location)).result();
    }

    private static SSLContext identity(Path pem) throws Exception {
        try (PEMParser blocks = new PEMParser(Files.newBufferedReader(pem))) {
            Certificate certificate =
                    new JcaX509CertificateConverter().getCertificate((X509CertificateHolder) blocks.readObject());
            var key = new JcaPEMKeyConverter()
                    .getKeyPair((PEMKeyPair) blocks.readObject())
                    .getPrivate();
            KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            store.setKeyEntry("server", key, new char[0], new Certificate[] {certificate});
            KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            keys.init(store, new char[0]);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys.getKeyManagers(), null, null);
            return context;
        }
    }
}
