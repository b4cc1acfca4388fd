package dev.shardkit.transfer;

import dev.shardkit.bson.Documents;
import dev.shardkit.bson.RawBuilder;
import dev.shardkit.bson.Value;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.cluster.Servers;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** One insert command, built as documents arrive so that their bytes are copied only once. */
final class Insert {
    private static final int MAX_DOCUMENTS = 20_000;

    private final Load.Target target;
    private final String shard;
    private final Servers destination;
    private final int limit;
    private final RawBuilder command;
    private final int array;
    private int count;
    private long bytes;

    record Sent(long bytes, int tries) {}

    Insert(Load.Target target, String shard, Servers destination, BsonDocument head, int limit) {
        this.target = target;
        this.shard = shard;
        this.destination = destination;
        this.limit = limit;
        this.command = new RawBuilder(limit + 4096).putAll(head);
        this.array = command.startArray("documents");
    }

    String shard() {
        return shard;
    }

    /** An empty command has room for any document. */
    boolean hasRoomFor(Value document) {
        return count == 0 || (count < MAX_DOCUMENTS && command.size() + document.size() <= limit);
    }

    boolean full() {
        return command.size() >= limit;
    }

    void add(Value document) {
        command.addElement(count++, document.bytes(), document.at());
        bytes += document.size();
    }

    /**
     * Once a try has failed, nobody knows which of them arrived, so they
     * all go again and duplicates are taken for ones that did. The count at the end of the load is what proves it.
     */
    Mono<Sent> send(@Nullable Consumer<Load.Duplicate> onDuplicate) {
        command.endArray(array);
        RawBsonDocument whole = command.build();
        AtomicInteger tries = new AtomicInteger();
        return Mono.defer(() -> {
                    boolean again = tries.getAndIncrement() > 0;
                    return destination
                            .run(target.stored().database(), whole)
                            .doOnNext(reply -> check(whole, reply, again, onDuplicate));
                })
                .timeout(Duration.ofMinutes(10))
                .retryWhen(Faults.retry())
                .map(reply -> new Sent(bytes, tries.get()));
    }

    private void check(
            RawBsonDocument sent,
            RawBsonDocument reply,
            boolean again,
            @Nullable Consumer<Load.Duplicate> onDuplicate) {
        List<RawBsonDocument> errors = Documents.list(reply, "writeErrors");
        List<RawBsonDocument> documents = errors.isEmpty() ? List.of() : Documents.list(sent, "documents");
        for (RawBsonDocument error : errors) {
            RawBsonDocument document = documents.get((int) Documents.number(error, "index"));
            ServerError refusal = new ServerError(
                    "Inserting the document with _id " + Value.of(document).id() + " into " + target.shown(), error);
            if (refusal.code() != ServerError.DUPLICATE_KEY) {
                throw refusal;
            }
            Load.Duplicate duplicate = new Load.Duplicate(Documents.detach(document), refusal);
            if (onDuplicate != null) {
                onDuplicate.accept(duplicate);
            } else if (!again) {
                throw duplicate;
            }
        }
        if (reply.get("writeConcernError") instanceof BsonDocument error) {
            throw new ServerError("Inserting into " + target.shown(), error);
        }
    }
}
