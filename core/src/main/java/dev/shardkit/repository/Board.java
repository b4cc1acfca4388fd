package dev.shardkit.repository;

import static dev.shardkit.bson.Documents.doc;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.shardkit.bson.Batch;
import dev.shardkit.spi.Storage;
import dev.shardkit.support.ShardkitException;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Where the processes of one team leave notes for each other. Each note has one writer, who replaces it whole. */
public final class Board {
    private static final String TEAMS = "teams";
    private static final Duration KEPT = Duration.ofDays(1);

    private final Storage storage;
    private final DocumentStore store;
    private final String folder;

    public record Post(RawBsonDocument head, List<RawBsonDocument> records) {}

    /** The team's name is anybody's text, so the folder has a digest of it. */
    Board(Storage storage, DocumentStore store, String team) {
        this.storage = storage;
        this.store = store;
        this.folder = TEAMS + "/" + HexFormat.of().toHexDigits(Hashing.xxh3_64().hashCharsToLong(team));
    }

    public Mono<Void> post(String name, BsonDocument head, List<? extends BsonDocument> records) {
        BsonDocument dated = doc("at", Instant.now());
        dated.putAll(head);
        return store.write(
                        folder + "/" + name,
                        Stream.concat(Stream.of(dated), records.stream()).toList())
                .then();
    }

    /** Nothing if there is no such note. */
    public Mono<Post> read(String name) {
        return readAt(folder + "/" + name);
    }

    public Mono<Void> remove(String name) {
        return storage.delete(folder + "/" + name);
    }

    public Mono<Void> clearExcept(String name) {
        return storage.list(folder)
                .filter(other -> !other.equals(name) && !other.startsWith("."))
                .flatMap(this::remove, 8)
                .then();
    }

    /** Removes the boards on which nothing has been written for a day. */
    public Mono<Void> sweepOthers() {
        return storage.list(TEAMS)
                .map(team -> TEAMS + "/" + team)
                .filter(other -> !other.equals(folder))
                .concatMap(other -> objects(other)
                        .filter(name -> !name.contains("/."))
                        .concatMap(name -> readAt(name).onErrorComplete(ShardkitException.class))
                        .map(post -> Instant.ofEpochMilli(
                                post.head().getDateTime("at").getValue()))
                        .reduce((one, two) -> one.isAfter(two) ? one : two)
                        .filter(latest -> latest.plus(KEPT).isBefore(Instant.now()))
                        .flatMapMany(latest -> objects(other).concatMap(storage::delete)))
                .then();
    }

    /** As {@link BackupWriter#segment}, for the backup that the lead is writing. */
    public Mono<Segment> segment(String backup, Flux<Batch> batches) {
        return store.writeSegment(backup, batches);
    }

    private Flux<String> objects(String board) {
        return storage.list(board).map(name -> board + "/" + name);
    }

    private Mono<Post> readAt(String name) {
        return store.readAll(name, all -> new Post(all.get(0), all.subList(1, all.size())))
                .onErrorComplete(Storage.Missing.class);
    }
}
