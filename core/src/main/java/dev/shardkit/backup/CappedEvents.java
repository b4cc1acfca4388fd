package dev.shardkit.backup;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.BatchBuilder;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.changes.ChangeFeed;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.repository.BackupWriter;
import dev.shardkit.repository.Layer;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Stores the writes to a capped collection as events. Its documents read again by key would lose their order. */
final class CappedEvents {
    private static final int BATCH_BYTES = 1 << 20;
    private static final int EVENT_TOO_LARGE = 10334;
    private static final BsonDocument KEPT = doc(
            "$project",
            doc(
                    "operationType",
                    1,
                    "clusterTime",
                    1,
                    "collectionUUID",
                    1,
                    "documentKey",
                    1,
                    "fullDocument",
                    1,
                    "rawUpdateDescription",
                    1));

    private CappedEvents() {}

    /**
     * No transaction writes to a capped collection, so an event's time is that of its write.
     *
     * @return nothing if the oplog no longer has them
     */
    static Mono<Layer> store(
            Cluster cluster,
            SourceCollection collection,
            BsonTimestamp after,
            BsonTimestamp upTo,
            BackupWriter writer) {
        BatchBuilder open = new BatchBuilder();
        Flux<Batch> events = new ChangeFeed(
                        cluster, collection.name().database(), collection.name().collection(), KEPT)
                .untilNow(after)
                .takeWhile(change -> change.time().compareTo(upTo) <= 0)
                .filter(change -> change.isWrite()
                        && change.isOn(requireNonNull(collection.uuid()))
                        && change.time().compareTo(after) > 0)
                .<Batch>handle((change, sink) -> {
                    open.add(Value.of(change.event()).withoutId());
                    if (open.length() >= BATCH_BYTES) {
                        sink.next(open.take());
                    }
                })
                .concatWith(Mono.fromSupplier(open::take).filter(rest -> rest.count() > 0));
        return writer.segment(events)
                .flux()
                .collectList()
                .map(segments -> new Layer(Layer.Kind.EVENTS, List.of(), segments))
                .onErrorComplete(ServerError.is(ServerError.HISTORY_LOST, EVENT_TOO_LARGE));
    }
}
