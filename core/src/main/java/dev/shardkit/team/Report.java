package dev.shardkit.team;

import dev.shardkit.bson.Documents;
import dev.shardkit.repository.Board;
import java.util.List;
import org.bson.RawBsonDocument;

/**
 * What a worker has done of its part of a task.
 *
 * @param ended whether it will do no more, which need not mean that it has done all
 */
public record Report(int part, boolean ended, List<RawBsonDocument> records) {
    static String name(String task, int part) {
        return task + "-" + part;
    }

    static Report of(int part, Board.Post post) {
        return new Report(part, Documents.flag(post.head(), "ended"), post.records());
    }
}
