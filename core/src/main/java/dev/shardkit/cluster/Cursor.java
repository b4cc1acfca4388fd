package dev.shardkit.cluster;

import static dev.shardkit.bson.Bytes.int64;
import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import com.mongodb.ReadPreference;
import com.mongodb.reactivestreams.client.ClientSession;
import dev.shardkit.bson.Batch;
import dev.shardkit.bson.Documents;
import dev.shardkit.bson.Value;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One server-side cursor, driven by hand so that each reply becomes a batch without being decoded. */
final class Cursor {
    /** A connection that a firewall has dropped never answers and never fails. */
    private static final Duration REPLY_TIMEOUT = Duration.ofMinutes(2);

    private static final Duration KILL_TIMEOUT = Duration.ofSeconds(2);

    private final Node node;
    private final ClientSession session;
    private final Query query;
    private final int batchBytes;
    private volatile long id;
    private volatile String collection = "";

    Cursor(Node node, ClientSession session, Query query, int batchBytes) {
        this.node = node;
        this.session = session;
        this.query = query;
        this.batchBytes = batchBytes;
        session.advanceClusterTime(query.clusterTime());
    }

    /** @param more further fields for each {@code getMore} */
    Flux<Reply> replies(Supplier<BsonDocument> more) {
        return fetch(query.command(), query.preference(), "firstBatch").expand(last -> after(last.batch(), more));
    }

    Mono<Void> close() {
        // Not in the cursor's session, which takes no second command while a getMore is under way.
        Mono<?> kill = id == 0
                ? Mono.empty()
                : node.run(query.database(), doc("killCursors", collection, "cursors", List.of(id)));
        // A cursor that cannot be killed times out on the server.
        return kill.timeout(KILL_TIMEOUT)
                .onErrorComplete()
                .doFinally(signal -> session.close())
                .then();
    }

    /** Fetches only on demand, which bounds memory. A consumer that wants overlap asks before it has finished. */
    private Mono<Reply> after(Batch last, Supplier<BsonDocument> more) {
        if (id == 0) {
            return Mono.empty();
        }
        BsonDocument getMore = doc("getMore", id, "collection", collection);
        if (batchBytes > 0 && last.count() > 0) {
            getMore.append("batchSize", new BsonInt64(Math.max(1, (long) batchBytes * last.count() / last.length())));
        }
        // hide() keeps Reactor from fusing the two steps, which would send the command at once.
        return Mono.just(getMore).hide().flatMap(demanded -> {
            demanded.putAll(more.get());
            return fetch(demanded, ReadPreference.primary(), "nextBatch");
        });
    }

    private Mono<Reply> fetch(BsonDocument command, ReadPreference preference, String field) {
        Mono<RawBsonDocument> reply = node.run(session, query.database(), command, preference);
        return (query.patient() ? reply : reply.timeout(REPLY_TIMEOUT)).map(whole -> {
            Value cursor = requireNonNull(Value.of(whole).get("cursor"));
            Value cursorId = requireNonNull(cursor.get("id"));
            id = int64(cursorId.bytes(), cursorId.at());
            String namespace = requireNonNull(cursor.get("ns")).text();
            collection = namespace.substring(namespace.indexOf('.') + 1);
            Value token = cursor.get("postBatchResumeToken");
            Reply.Resume resume = token == null
                    ? null
                    : new Reply.Resume(
                            token.detach().asDocument(), Documents.detach(whole.getDocument("$clusterTime")));
            return new Reply(Batch.takeOver(requireNonNull(cursor.get(field))), resume);
        });
    }
}
