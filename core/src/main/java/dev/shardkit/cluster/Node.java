package dev.shardkit.cluster;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.ClientSessionOptions;
import com.mongodb.MongoCommandException;
import com.mongodb.ReadPreference;
import com.mongodb.reactivestreams.client.ClientSession;
import com.mongodb.reactivestreams.client.MongoClient;
import com.mongodb.reactivestreams.client.MongoDatabase;
import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Documents;
import java.time.Duration;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * One server. The driver's {@code runCommand} pins no server, so a cursor needs a client that knows only this one.
 */
public final class Node {
    private final MongoClient client;
    private final String name;

    Node(MongoClient client, String name) {
        this.client = client;
        this.name = name;
    }

    public Mono<RawBsonDocument> run(String database, BsonDocument command) {
        return run(null, database, command, ReadPreference.primary());
    }

    Mono<RawBsonDocument> run(
            @Nullable ClientSession session, String database, BsonDocument command, ReadPreference preference) {
        return Mono.defer(() -> {
                    MongoDatabase target = client.getDatabase(database);
                    return Mono.from(
                            session == null
                                    ? target.runCommand(command, preference, RawBsonDocument.class)
                                    : target.runCommand(session, command, preference, RawBsonDocument.class));
                })
                .onErrorMap(
                        MongoCommandException.class, e -> new ServerError(action(database, command), e.getResponse()));
    }

    /** The result of a query that is small enough to hold. */
    public Flux<RawBsonDocument> documents(Query query) {
        return batches(query, 0).concatMapIterable(Batch::documents, 1);
    }

    /** @param batchBytes the size of reply to aim for after the first, or 0 to leave it to the server */
    public Flux<Batch> batches(Query query, int batchBytes) {
        return replies(query, batchBytes).map(Reply::batch);
    }

    /** The same, with how far each batch has read. */
    public Flux<Reply> replies(Query query, int batchBytes) {
        return replies(query, batchBytes, Documents::doc);
    }

    /** Differs from one server to another, and after a restart. */
    public Mono<String> process() {
        return run("admin", doc("hello", 1))
                .map(hello -> hello.getDocument("topologyVersion")
                        .getObjectId("processId")
                        .getValue()
                        .toHexString());
    }

    /** Follows a change stream. Each reply comes within the given time, even if it is empty. */
    public Flux<Reply> tail(Query query, int events, Supplier<Duration> wait) {
        return replies(
                query, 0, () -> doc("batchSize", events, "maxTimeMS", wait.get().toMillis()));
    }

    private Flux<Reply> replies(Query query, int batchBytes, Supplier<BsonDocument> more) {
        return Flux.usingWhen(
                session().map(session -> new Cursor(this, session, query, batchBytes)),
                cursor -> cursor.replies(more),
                Cursor::close);
    }

    Mono<ClientSession> session() {
        ClientSessionOptions options =
                ClientSessionOptions.builder().causallyConsistent(false).build();
        return Mono.defer(() -> Mono.from(client.startSession(options)));
    }

    static String action(String database, BsonDocument command) {
        String verb = command.getFirstKey();
        BsonValue subject = command.get(verb.equals("getMore") ? "collection" : verb);
        if (subject == null || !subject.isString()) {
            return verb + " on " + database;
        }
        String name = subject.asString().getValue();
        return verb + " on " + (database.equals("admin") && name.contains(".") ? name : database + "." + name);
    }

    MongoClient client() {
        return client;
    }

    @Override
    public String toString() {
        return name;
    }
}
