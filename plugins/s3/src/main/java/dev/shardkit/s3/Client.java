package dev.shardkit.s3;

import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Optional;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.apache.hc.client5.http.ssl.DefaultClientTlsStrategy;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;

/**
 * The SDK's client, set up to use only what every compatible store understands: no trailing checksums, no chunked
 * signatures.
 *
 * @param server what messages call the store
 * @param signsBodies whether the signature covers the SHA-256 of each body, as the SDK has it do without TLS
 */
record Client(S3Client s3, Keys keys, String server, String region, boolean signsBodies) implements AutoCloseable {
    private static final Duration CONNECT_LIMIT = Duration.ofSeconds(5);
    private static final Duration SILENCE_LIMIT = Duration.ofSeconds(60);

    /** A socket has no time limit for writing, so this is what ends an upload to a peer that has stopped reading. */
    private static final Duration REQUEST_LIMIT = Duration.ofMinutes(4);

    /** Each open read holds one, and a merge reads many objects at once. Callers set the real bound. */
    private static final int CONNECTIONS = 4096;

    static Client to(Address address) {
        Settings settings = Settings.of(address);
        Optional<URI> endpoint = settings.endpoint();
        String region = settings.region();
        boolean plain = endpoint.filter(uri -> uri.getScheme().equals("http")).isPresent();
        Apache5HttpClient.Builder http = Apache5HttpClient.builder()
                .connectionTimeout(CONNECT_LIMIT)
                .socketTimeout(SILENCE_LIMIT)
                .maxConnections(CONNECTIONS)
                .tcpKeepAlive(true);
        if (plain) {
            // Setting TLS up is a quarter of the client's start-up, and only a proxy could call for it.
            http.tlsSocketStrategy((socket, host, port, attachment, context) ->
                    DefaultClientTlsStrategy.createDefault().upgrade(socket, host, port, attachment, context));
        } else {
            settings.certificateAuthorities()
                    .map(Client::trust)
                    .ifPresent(trust -> http.tlsTrustManagersProvider(() -> trust));
        }
        Keys keys = new Keys(settings);
        S3ClientBuilder s3 = S3Client.builder()
                .httpClientBuilder(http)
                .credentialsProvider(keys)
                .region(Region.of(region))
                .forcePathStyle(settings.pathStyle())
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                .serviceConfiguration(service -> service.chunkedEncodingEnabled(false))
                .overrideConfiguration(client -> client.defaultProfileFile(settings.profiles())
                        .defaultProfileName(settings.profile())
                        .apiCallAttemptTimeout(REQUEST_LIMIT));
        endpoint.ifPresent(s3::endpointOverride);
        return new Client(
                s3.build(), keys, endpoint.map(URI::toString).orElse("Amazon S3 in " + region), region, plain);
    }

    private static TrustManager[] trust(Path bundle) {
        try (InputStream pem = Files.newInputStream(bundle)) {
            KeyStore authorities = KeyStore.getInstance(KeyStore.getDefaultType());
            authorities.load(null, null);
            for (Certificate each : CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
                authorities.setCertificateEntry("authority-" + authorities.size(), each);
            }
            if (authorities.size() == 0) {
                throw new CertificateException("it holds no certificate");
            }
            TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init(authorities);
            return factory.getTrustManagers();
        } catch (IOException | GeneralSecurityException e) {
            throw new ShardkitException(
                    "Cannot use " + bundle + ": " + Words.reason(e) + ". Name a PEM file in AWS_CA_BUNDLE.", e);
        }
    }

    @Override
    public void close() {
        s3.close();
        keys.close();
    }
}
