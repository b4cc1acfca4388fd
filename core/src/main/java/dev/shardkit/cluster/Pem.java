package dev.shardkit.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.openssl.jcajce.JcePEMDecryptorProviderBuilder;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.pkcs.PKCSException;
import org.bouncycastle.pkcs.jcajce.JcePKCSPBEInputDecryptorProviderBuilder;
import org.jspecify.annotations.Nullable;

/** Turns PEM files into an {@link SSLContext}. */
final class Pem {
    private static final char[] IN_MEMORY = new char[0];

    private Pem() {}

    static SSLContext context(Tls tls) {
        Path ca = tls.caFile();
        Path identity = tls.certificateKeyFile();
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(
                    identity == null ? null : keys(identity, tls.keyPassword()), ca == null ? null : trust(ca), null);
            return context;
        } catch (GeneralSecurityException | IOException e) {
            throw new ShardkitException("Cannot set up TLS: " + e.getMessage(), e);
        }
    }

    private static TrustManager[] trust(Path file) throws GeneralSecurityException, IOException {
        KeyStore store = emptyStore();
        for (Certificate certificate : certificates(file, read(file))) {
            store.setCertificateEntry("authority" + store.size(), certificate);
        }
        TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init(store);
        return factory.getTrustManagers();
    }

    private static KeyManager[] keys(Path file, @Nullable String password)
            throws GeneralSecurityException, IOException {
        List<Object> blocks = read(file);
        PrivateKey key = new JcaPEMKeyConverter().getPrivateKey(privateKey(file, blocks, password));
        KeyStore store = emptyStore();
        store.setKeyEntry("client", key, IN_MEMORY, certificates(file, blocks).toArray(Certificate[]::new));
        KeyManagerFactory factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        factory.init(store, IN_MEMORY);
        return factory.getKeyManagers();
    }

    private static PrivateKeyInfo privateKey(Path file, List<Object> blocks, @Nullable String password) {
        char[] secret = password == null ? new char[0] : password.toCharArray();
        try {
            for (Object block : blocks) {
                if (block instanceof PrivateKeyInfo key) {
                    return key;
                } else if (block instanceof PEMKeyPair pair) {
                    return pair.getPrivateKeyInfo();
                } else if (block instanceof PKCS8EncryptedPrivateKeyInfo locked) {
                    return locked.decryptPrivateKeyInfo(new JcePKCSPBEInputDecryptorProviderBuilder()
                            .setProvider(new BouncyCastleProvider())
                            .build(secret));
                } else if (block instanceof PEMEncryptedKeyPair locked) {
                    return locked.decryptKeyPair(new JcePEMDecryptorProviderBuilder()
                                    .setProvider(new BouncyCastleProvider())
                                    .build(secret))
                            .getPrivateKeyInfo();
                }
            }
        } catch (PKCSException | IOException e) {
            throw new ShardkitException(
                    "The key in " + file
                            + " is encrypted, and its password is missing or wrong. Set SHARDKIT_TLS_KEY_PASSWORD.",
                    e);
        }
        throw new ShardkitException(file + " holds no private key. It needs the client's certificate and key, as PEM.");
    }

    private static List<Certificate> certificates(Path file, List<Object> blocks) throws GeneralSecurityException {
        List<Certificate> certificates = new ArrayList<>();
        for (Object block : blocks) {
            if (block instanceof X509CertificateHolder holder) {
                certificates.add(new JcaX509CertificateConverter().getCertificate(holder));
            }
        }
        if (certificates.isEmpty()) {
            throw new ShardkitException(
                    file + " holds no PEM certificate (a block that starts with BEGIN CERTIFICATE).");
        }
        return certificates;
    }

    private static List<Object> read(Path file) {
        try (PEMParser parser =
                new PEMParser(new StringReader(new String(Files.readAllBytes(file), UTF_8).replace("\uFEFF", "")))) {
            List<Object> blocks = new ArrayList<>();
            for (Object block = parser.readObject(); block != null; block = parser.readObject()) {
                blocks.add(block);
            }
            return blocks;
        } catch (IOException | IllegalStateException e) {
            throw new ShardkitException("Cannot read " + file + " as PEM: " + Words.reason(e) + ".", e);
        }
    }

    private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        return store;
    }
}
