package dev.shardkit.sandbox;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoException;
import com.mongodb.reactivestreams.client.MongoClient;
import dev.shardkit.support.Clients;
import dev.shardkit.support.ShardkitException;
import java.time.Duration;
import java.util.function.Function;
import org.bson.Document;
import reactor.core.publisher.Mono;

/** Commands to one server of a sandbox that is being set up. Each fails at once if that server dies. */
record Admin(Access access) {
    private static final Duration POLL = Duration.ofMillis(50);

    /** Without logging in, as is needed until the first user exists. */
    Mono<Document> run(SandboxServer server, Document command) {
        return connected(access.anonymous(), server, client -> send(client, command));
    }

    Mono<Document> runAsRoot(SandboxServer server, Document command) {
        return connected(access, server, client -> send(client, command));
    }

    /** Waits until the server has finished its initial sync. */
    Mono<Void> awaitMembership(SandboxServer server) {
        return poll(
                server,
                client -> hello(client)
                        .map(hello ->
                                hello.getBoolean("secondary", false) || hello.getBoolean("isWritablePrimary", false)));
    }

    /** Calls an election rather than waiting for one. A refusal is harmless: the set then elects by itself. */
    Mono<Void> makePrimary(SandboxServer server) {
        return poll(
                server,
                client -> hello(client).flatMap(hello -> {
                    if (hello.getBoolean("isWritablePrimary", false)) {
                        return Mono.just(true);
                    }
                    // A member that names itself as primary has won already, and is only catching up.
                    boolean won = server.address().equals(hello.getString("primary"));
                    return won
                            ? Mono.just(false)
                            : send(client, new Document("replSetStepUp", 1))
                                    .onErrorComplete(MongoCommandException.class)
                                    .thenReturn(false);
                }));
    }

    private Mono<Void> poll(SandboxServer server, Function<MongoClient, Mono<Boolean>> condition) {
        return connected(
                access.anonymous(),
                server,
                client -> Mono.defer(() -> condition.apply(client))
                        .filter(holds -> holds)
                        .repeatWhenEmpty(attempts -> attempts.delayElements(POLL))
                        .then());
    }

    private static <T> Mono<T> connected(Access as, SandboxServer server, Function<MongoClient, Mono<T>> work) {
        return Mono.usingWhen(
                        Mono.fromSupplier(() -> Clients.create(as.settings(as.directUri(server.port())))),
                        work,
                        client -> Blocking.run(client::close))
                .onErrorMap(
                        MongoException.class,
                        failure -> new ShardkitException(
                                "Cannot set up the sandbox server " + server + ": " + failure.getMessage(), failure))
                .or(server.failureOnExit());
    }

    private static Mono<Document> hello(MongoClient client) {
        return send(client, new Document("hello", 1));
    }

    private static Mono<Document> send(MongoClient client, Document command) {
        return Mono.from(client.getDatabase("admin").runCommand(command));
    }
}
