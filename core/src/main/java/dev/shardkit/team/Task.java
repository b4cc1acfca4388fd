package dev.shardkit.team;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.repository.Board;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** One worker's part of something that the lead has handed out. */
public final class Task {
    private final Board board;
    private final String name;
    private final List<RawBsonDocument> records;
    private final @Nullable Report earlier;
    private volatile List<? extends BsonDocument> reported;

    Task(Board board, String name, List<RawBsonDocument> records, @Nullable Report earlier) {
        this.board = board;
        this.name = name;
        this.records = records;
        this.earlier = earlier;
        this.reported = earlier == null ? List.of() : earlier.records();
    }

    /** As the lead wrote them. */
    public List<RawBsonDocument> records() {
        return records;
    }

    /** The last report of an earlier run of this worker, if one began this task. */
    public Optional<Report> earlier() {
        return Optional.ofNullable(earlier);
    }

    /** In place of the last one. */
    public Mono<Void> report(List<? extends BsonDocument> done) {
        reported = done;
        return board.post(name, doc(), done);
    }

    Mono<Void> end() {
        return Mono.defer(() -> board.post(name, doc("ended", true), reported));
    }
}
