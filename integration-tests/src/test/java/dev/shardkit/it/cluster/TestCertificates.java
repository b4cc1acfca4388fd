package dev.shardkit.it.cluster;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.operator.ContentSigner;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** PEM files of a fresh CA, and of a server and a client at 127.0.0.1 that it signed, each with its key. */
public record TestCertificates(Path caFile, Path serverPem, Path clientPem) {
    private static final X500Name AUTHORITY = new X500Name("CN=test authority");

    public static TestCertificates writeTo(Path folder) {
        try {
            KeyPair authority = newKeys();
            ContentSigner signer = new JcaContentSignerBuilder("SHA256withRSA").build(authority.getPrivate());
            var root = certificate(AUTHORITY, authority)
                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(true));
            return new TestCertificates(
                    write(folder.resolve("ca.pem"), root.build(signer)),
                    issue("server", folder, signer),
                    issue("client", folder, signer));
        } catch (IOException | GeneralSecurityException | OperatorCreationException e) {
            throw new IllegalStateException("Cannot make test certificates", e);
        }
    }

    private static Path issue(String name, Path folder, ContentSigner signer)
            throws IOException, GeneralSecurityException {
        KeyPair keys = newKeys();
        var loopback = new GeneralNames(new GeneralName(GeneralName.iPAddress, "127.0.0.1"));
        var certificate = certificate(new X500Name("O=" + name + ",CN=" + name), keys)
                .addExtension(Extension.subjectAlternativeName, false, loopback);
        return write(folder.resolve(name + ".pem"), certificate.build(signer), keys.getPrivate());
    }

    private static X509v3CertificateBuilder certificate(X500Name subject, KeyPair keys) {
        Instant now = Instant.now();
        BigInteger serial = BigInteger.valueOf(Integer.toUnsignedLong(subject.hashCode()));
        return new JcaX509v3CertificateBuilder(
                AUTHORITY,
                serial,
                Date.from(now.minus(Duration.ofDays(1))),
                Date.from(now.plus(Duration.ofDays(90))),
                subject,
                keys.getPublic());
    }

    private static KeyPair newKeys() throws GeneralSecurityException {
        var generator = KeyPairGenerator.getInstance("RSA");
        generator.initialize(2048);
        return generator.generateKeyPair();
    }

    private static Path write(Path file, Object... parts) throws IOException {
        try (var pem = new JcaPEMWriter(Files.newBufferedWriter(file))) {
            for (Object part : parts) {
                pem.writeObject(part);
            }
        }
        return file;
    }
}
