package dev.shardkit.sandbox;

import dev.shardkit.sandbox.SandboxServer.Role;
import dev.shardkit.sandbox.ServerProcess.PortTakenException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** Turns a spec into command lines, and those into servers that listen. */
record ServerLauncher(
        SandboxSpec spec, ServerBinaries binaries, Workspace workspace, Access access, IntSupplier freePorts) {
    private static final String KEY_FILE = "keyfile";
    private static final int OPLOG_MB = 256;
    private static final int PORT_RETRIES = 5;

    static ServerLauncher prepare(
            SandboxSpec spec, ServerBinaries binaries, Workspace workspace, Access access, IntSupplier freePorts)
            throws IOException {
        workspace.open();
        SandboxSpec.Login member = access.member();
        if (member != null) {
            var ownerOnly = PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));
            Files.writeString(Files.createFile(workspace.folder().resolve(KEY_FILE), ownerOnly), member.password());
        }
        return new ServerLauncher(spec, binaries, workspace, access, freePorts);
    }

    Mono<SandboxServer> mongod(Role role, @Nullable String setName, int index) {
        String name = setName == null ? "mongod" : setName + "-" + index;
        Path data = workspace.folder().resolve(name);
        var command = new ArrayList<>(
                List.of(binaries.mongod().toString(), "--dbpath=" + data, "--wiredTigerCacheSizeGB=" + spec.cacheGb()));
        if (setName != null) {
            command.addAll(List.of("--replSet=" + setName, "--oplogSize=" + OPLOG_MB));
        }
        if (!role.isEntry()) {
            command.add(role == Role.CONFIG ? "--configsvr" : "--shardsvr");
        }
        command.addAll(commonOptions(spec.parameters()));
        return Blocking.run(() -> workspace.makeFolder(data)).then(listen(role, setName, index, name, command));
    }

    Mono<SandboxServer> mongos(String configServers, int index) {
        var command = new ArrayList<>(List.of(binaries.mongos().toString(), "--configdb=" + configServers));
        command.addAll(commonOptions(spec.routerParameters()));
        return listen(Role.ROUTER, null, index, "mongos-" + index, command);
    }

    private List<String> commonOptions(Map<String, String> parameters) {
        var options = new ArrayList<>(List.of("--bind_ip=" + Ports.HOST, "--nounixsocket"));
        if (spec.login() != null) {
            options.add("--keyFile=" + workspace.folder().resolve(KEY_FILE));
        }
        SandboxSpec.Tls tls = spec.tls();
        if (tls != null) {
            options.addAll(List.of(
                    "--tlsMode=requireTLS",
                    "--tlsCAFile=" + tls.caFile().toAbsolutePath(),
                    "--tlsCertificateKeyFile=" + tls.serverPem().toAbsolutePath(),
                    "--tlsAllowConnectionsWithoutCertificates"));
        }
        // Nobody will read a sandbox's diagnostic data, and collecting it keeps idle servers busy.
        var all = new TreeMap<>(Map.of("diagnosticDataCollectionEnabled", "false"));
        all.putAll(parameters);
        // As a parameter, this one is overwritten by the default of its option.
        if (all.containsKey("syncdelay")) {
            options.add("--syncdelay=" + all.remove("syncdelay"));
        }
        all.forEach((name, value) -> options.addAll(List.of("--setParameter", name + "=" + value)));
        return options;
    }

    /** A port that was free a moment ago can be gone when the server binds it; then it tries another. */
    private Mono<SandboxServer> listen(
            Role role, @Nullable String setName, int index, String name, List<String> command) {
        boolean fixed = spec.port() != 0 && role.isEntry() && index == 0;
        return Blocking.call(() -> fixed ? spec.port() : freePorts.getAsInt())
                .filter(port -> fixed || port != spec.port())
                .repeatWhenEmpty(attempts -> attempts)
                .flatMap(port -> Blocking.call(() -> new ServerProcess(workspace, name, port, withPort(command, port)))
                        .delayUntil(ServerProcess::awaitListening)
                        .map(process -> new SandboxServer(role, setName, port, access.directUri(port), process)))
                .retryWhen(Retry.max(fixed ? 0 : PORT_RETRIES)
                        .filter(PortTakenException.class::isInstance)
                        .onRetryExhaustedThrow((retry, last) -> last.failure()));
    }

    private static List<String> withPort(List<String> command, int port) {
        return Stream.concat(command.stream(), Stream.of("--port=" + port)).toList();
    }
}
