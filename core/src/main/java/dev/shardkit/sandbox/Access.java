package dev.shardkit.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.SecureRandom;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * How clients get into a sandbox: connection strings and driver settings.
 *
 * @param member the login that the servers use with each other, whose password is the content of their key file
 */
record Access(
        SandboxSpec.@Nullable Login login,
        SandboxSpec.@Nullable Login member,
        @Nullable Trust trust) {
    record Trust(Path caFile, SSLContext context) {}

    static Access to(SandboxSpec spec) {
        SandboxSpec.Tls tls = spec.tls();
        return new Access(
                spec.login(),
                spec.login() == null ? null : newMemberLogin(),
                tls == null ? null : trust(tls.caFile().toAbsolutePath()));
    }

    Access anonymous() {
        return new Access(null, member, trust);
    }

    Access asMember() {
        return new Access(member, member, trust);
    }

    /** For the members of one replica set, the routers of a cluster, or a standalone server. */
    String uri(List<SandboxServer> servers) {
        String setName = servers.get(0).setName();
        String hosts = servers.stream().map(SandboxServer::address).collect(joining(","));
        return uri(hosts, setName == null ? List.of() : List.of("replicaSet=" + setName));
    }

    String directUri(int port) {
        return uri(Ports.address(port), List.of("directConnection=true"));
    }

    MongoClientSettings settings(String uri) {
        var settings = MongoClientSettings.builder().applyConnectionString(new ConnectionString(uri));
        if (trust != null) {
            SSLContext context = trust.context();
            settings.applyToSslSettings(ssl -> ssl.context(context));
        }
        return settings.build();
    }

    private String uri(String hosts, List<String> topologyOptions) {
        var options = new ArrayList<>(topologyOptions);
        String userInfo = "";
        if (login != null) {
            userInfo = escape(login.user()) + ":" + escape(login.password()) + "@";
            options.add("authSource=" + (login.equals(member) ? "local" : "admin"));
        }
        if (trust != null) {
            options.addAll(
                    List.of("tls=true", "tlsCAFile=" + escape(trust.caFile().toString())));
        }
        return "mongodb://" + userInfo + hosts + "/" + (options.isEmpty() ? "" : "?" + String.join("&", options));
    }

    private static SandboxSpec.Login newMemberLogin() {
        byte[] key = new byte[48];
        new SecureRandom().nextBytes(key);
        return new SandboxSpec.Login("__system", Base64.getEncoder().encodeToString(key));
    }

    private static String escape(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    private static Trust trust(Path caFile) {
        try (InputStream in = Files.newInputStream(caFile)) {
            KeyStore authorities = KeyStore.getInstance(KeyStore.getDefaultType());
            authorities.load(null, null);
            for (Certificate certificate :
                    CertificateFactory.getInstance("X.509").generateCertificates(in)) {
                authorities.setCertificateEntry("ca" + authorities.size(), certificate);
            }
            var managers = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            managers.init(authorities);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, managers.getTrustManagers(), null);
            return new Trust(caFile, context);
        } catch (IOException | GeneralSecurityException e) {
            throw new ShardkitException(
                    "Cannot read CA certificates from " + caFile + " (" + e + "). Give a PEM file.", e);
        }
    }
}
