package dev.shardkit.backup;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.repository.Contents;
import dev.shardkit.repository.Segment;
import dev.shardkit.repository.StoredCollection;
import dev.shardkit.transfer.Bookmarks;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * What a backup under way has of one collection. Its layers are right for every key that has not changed after
 * {@code since}, and its definition is as of then.
 *
 * @param loose whether its base was read without a snapshot, and so may lack or repeat documents that migrated meanwhile
 * @param unfinished the ranges of its base, while that is being read
 */
record Holding(
        StoredCollection stored,
        BsonTimestamp since,
        boolean loose,
        @Nullable Bookmarks<Segment> unfinished) {
    static Holding begin(SourceCollection collection, BsonTimestamp time) {
        return new Holding(
                StoredCollection.empty(collection.definition(), collection.uuid()), time, true, new Bookmarks<>());
    }

    static Holding exact(StoredCollection stored, BsonTimestamp time) {
        return new Holding(stored, time, false, null);
    }

    Holding withBase(List<Segment> segments, boolean loose) {
        return new Holding(StoredCollection.of(stored.definition(), stored.uuid(), segments), since, loose, null);
    }

    /** Whether change events lead from this to that collection. There are none for {@code admin}. */
    boolean leadsTo(SourceCollection collection) {
        return stored.uuid() != null
                && stored.uuid().equals(collection.uuid())
                && !stored.name().database().equals("admin");
    }

    Stream<Segment> segments() {
        return unfinished == null ? stored.segments().stream() : unfinished.results();
    }

    List<BsonDocument> encode() {
        List<BsonDocument> records = new ArrayList<>(
                List.of(doc("record", "holding", "since", since, "loose", loose, "unfinished", unfinished != null)));
        records.addAll(Contents.encode(List.of(stored)));
        if (unfinished != null) {
            records.addAll(unfinished.encode(Segment::toBson));
        }
        return records;
    }

    static Holding decode(RawBsonDocument head, List<RawBsonDocument> parts) {
        return new Holding(
                Contents.decode(parts).get(0),
                head.getTimestamp("since"),
                Documents.flag(head, "loose"),
                Documents.flag(head, "unfinished")
                        ? Bookmarks.decode(Contents.only("range", parts), Segment::of)
                        : null);
    }
}
