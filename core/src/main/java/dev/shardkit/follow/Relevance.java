package dev.shardkit.follow;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Reserved;
import dev.shardkit.catalog.Selection;
import dev.shardkit.catalog.Stored;
import dev.shardkit.changes.Change;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonRegularExpression;

/** Which events are worth storing. */
record Relevance(Selection selection) {
    /** Both kinds of resharding write every document again, under a name of their own. */
    private static final String COPIES =
            "^(_shardkit\\.shadow\\.[0-9a-f]{16}\\.[0-9a-f]{8}|system\\.(buckets\\.)?resharding\\.[0-9a-f-]{36})$";

    /** What the servers can leave out themselves, and the stage that lets an event be larger than a document. */
    static BsonDocument[] stages() {
        BsonDocument copying = doc(
                "operationType",
                doc("$in", List.of("insert", "update", "replace", "delete")),
                "ns.coll",
                new BsonRegularExpression(COPIES));
        return new BsonDocument[] {
            doc("$match", doc("$nor", List.of(copying))), doc("$changeStreamSplitLargeEvent", doc())
        };
    }

    /** Beside the selection's own events, a replay needs those that say what becomes of views and of resharding's copies. */
    boolean test(Change change) {
        Namespace stored = change.namespace();
        if (change.isWrite()) {
            return selection.matchesStored(stored);
        }
        return selection.matchesStored(stored)
                || change.type().equals("dropDatabase")
                || Stored.holdsViews(stored)
                || Reserved.shadowJob(stored).isPresent()
                || (change.type().equals("create")
                        && Stored.reshardingSource(stored).isPresent())
                || (change.type().equals("rename") && selection.matchesStored(change.renamedTo()));
    }
}
