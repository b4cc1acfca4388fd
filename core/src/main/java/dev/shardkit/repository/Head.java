package dev.shardkit.repository;

import dev.shardkit.changes.Change;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.RawBsonDocument;

/**
 * The one object of a recording that is replaced as it grows. Only what it names is recorded.
 *
 * @param catalog a copy of the events that change collections, so that those can be read without all the others
 */
public record Head(Recording recording, List<Recording.Piece> pieces, List<Change> catalog) {
    static Head decode(String id, List<RawBsonDocument> records) {
        if (records.isEmpty()) {
            throw new Damage("it is empty");
        }
        Recording recording = Recording.of(records.get(0));
        if (!recording.id().equals(id)) {
            throw new Damage("it describes the recording " + recording.id());
        }
        int pieces = records.get(0).getInt32("pieces").getValue();
        if (records.size() != 1 + pieces + recording.catalogEvents()) {
            throw new Damage("it is cut short");
        }
        List<RawBsonDocument> stored = records.subList(1, 1 + pieces);
        // Parsed on demand: a listing reads every head, and looks at no piece.
        List<Recording.Piece> lazy = new AbstractList<>() {
            @Override
            public Recording.Piece get(int number) {
                return Recording.Piece.of(Layout.piece(id, number), stored.get(number));
            }

            @Override
            public int size() {
                return pieces;
            }
        };
        return new Head(
                recording,
                lazy,
                records.subList(1 + pieces, records.size()).stream()
                        .map(Change::new)
                        .toList());
    }

    List<BsonDocument> encode() {
        List<BsonDocument> records = new ArrayList<>();
        records.add(recording.toBson().append("pieces", new BsonInt32(pieces.size())));
        pieces.forEach(piece -> records.add(piece.toBson()));
        catalog.forEach(change -> records.add(change.event()));
        return records;
    }
}
