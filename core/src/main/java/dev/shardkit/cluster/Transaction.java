package dev.shardkit.cluster;

import com.mongodb.MongoException;
import com.mongodb.ReadConcern;
import com.mongodb.ReadPreference;
import com.mongodb.TransactionOptions;
import com.mongodb.WriteConcern;
import com.mongodb.reactivestreams.client.ClientSession;
import dev.shardkit.bson.Documents;
import java.util.function.Function;
import org.bson.BsonDocument;
import reactor.core.publisher.Mono;

/** Writes that take effect together or not at all. They conflict with any that others make after the first of them. */
public final class Transaction {
    private static final int ABORTED = 251;
    private static final TransactionOptions OPTIONS = TransactionOptions.builder()
            .readConcern(ReadConcern.SNAPSHOT)
            .readPreference(ReadPreference.primary())
            .writeConcern(WriteConcern.MAJORITY)
            .build();

    private final Node node;
    private final ClientSession session;

    private Transaction(Node node, ClientSession session) {
        this.node = node;
        this.session = session;
        session.startTransaction(OPTIONS);
    }

    static <T> Mono<T> run(Node node, Function<Transaction, Mono<T>> work) {
        return Mono.usingWhen(
                node.session().map(session -> new Transaction(node, session)),
                open -> work.apply(open)
                        .flatMap(result ->
                                Mono.from(open.session.commitTransaction()).thenReturn(result)),
                Transaction::close);
    }

    /** Whether the whole transaction is worth another try. */
    public static boolean worthRetrying(Throwable error) {
        return Faults.passing(error)
                || ServerError.is(ABORTED, 246, 250).test(error)
                || (error instanceof MongoException driver
                        && !driver.getErrorLabels().isEmpty());
    }

    /** Gives the number of documents that the command matched. */
    public Mono<Long> write(String database, BsonDocument command) {
        return node.run(session, database, command, ReadPreference.primary())
                .doOnNext(reply -> ServerError.requireWritten(database, command, reply))
                .map(reply -> Documents.number(reply, "n"));
    }

    private Mono<Void> close() {
        Mono<Void> abort = session.hasActiveTransaction() ? Mono.from(session.abortTransaction()) : Mono.empty();
        return abort.onErrorComplete().doFinally(signal -> session.close());
    }
}
