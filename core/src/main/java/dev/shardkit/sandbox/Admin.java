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

/**
 * Commands to one server of a sandbox that is being set up. Each fails at once if that server dies, and by its name if it
 * takes longer than the limit.
 */
record Admin(Access access, Duration limit) {
    private static final int UNAUTHORIZED = 13;
    private static final Duration POLL = Duration.ofMillis(50);

    /** Without logging in, as is needed until the first user exists. */
    Mono<Document> run(SandboxServer server, Document command) {
        return run(access.anonymous(), server, command);
    }

    Mono<Document> runAsRoot(SandboxServer server, Document command) {
        return run(access, server, command);
    }

    /** Waits until the server has finished its initial sync. */
    Mono<Void> awaitMembership(SandboxServer server) {
        return poll(
                server,
                "join its replica set",
                client -> hello(client)
                        .map(hello ->
                                hello.getBoolean("secondary", false) || hello.getBoolean("isWritablePrimary", false)));
    }

    /**
     * Calls elections until the server wins one. Left to itself the set may elect another member, for good. Calling one
     * takes a login even before the first user exists.
     */
    Mono<Void> makePrimary(SandboxServer server) {
        return poll(
                server,
                "become primary",
                client -> hello(client).flatMap(hello -> {
                    if (hello.getBoolean("isWritablePrimary", false)) {
                        return Mono.just(true);
                    }
                    // A member that names itself as primary has won already, and is only catching up.
                    boolean won = server.address().equals(hello.getString("primary"));
                    return won
                            ? Mono.just(false)
                            : send(client, new Document("replSetStepUp", 1))
                                    .onErrorComplete(Admin::isLostElection)
                                    .thenReturn(false);
                }));
    }

    private static boolean isLostElection(Throwable failure) {
        return failure instanceof MongoCommandException refusal && refusal.getCode() != UNAUTHORIZED;
    }

    private Mono<Document> run(Access as, SandboxServer server, Document command) {
        return connected(as, server, "answer " + command.keySet().iterator().next(), client -> send(client, command));
    }

    private Mono<Void> poll(SandboxServer server, String step, Function<MongoClient, Mono<Boolean>> condition) {
        return connected(
                access.asMember(),
                server,
                step,
                client -> Mono.defer(() -> condition.apply(client))
                        .filter(holds -> holds)
                        .repeatWhenEmpty(attempts -> attempts.delayElements(POLL))
                        .then());
    }

    private <T> Mono<T> connected(Access as, SandboxServer server, String step, Function<MongoClient, Mono<T>> work) {
        return Mono.usingWhen(
                        Mono.fromSupplier(() -> Clients.create(as.settings(as.directUri(server.port())))),
                        work,
                        client -> Blocking.run(client::close))
                .onErrorMap(
                        MongoException.class,
                        failure -> new ShardkitException(
                                "Cannot set up the sandbox server " + server + ": " + failure.getMessage(), failure))
                .or(server.failureOnExit())
                .timeout(
                        limit,
                        Mono.error(() -> new ShardkitException("The sandbox server " + server + " did not " + step
                                + " in " + limit.toSeconds() + " s. Try fewer servers, or a machine with less load.")));
    }

    private static Mono<Document> hello(MongoClient client) {
        return send(client, new Document("hello", 1));
    }

    private static Mono<Document> send(MongoClient client, Document command) {
        return Mono.from(client.getDatabase("admin").runCommand(command));
    }
}
