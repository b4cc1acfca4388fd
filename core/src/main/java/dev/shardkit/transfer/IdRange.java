package dev.shardkit.transfer;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Query;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * A range of {@code _id} in the collection's own order. A bound is a document with the one field {@code _id}.
 *
 * @param min included; none for the start
 * @param max not included; none for the end
 */
public record IdRange(@Nullable BsonDocument min, @Nullable BsonDocument max) {
    public static final IdRange ALL = new IdRange(null, null);

    /** Those of some random {@code _id}s of the collection that are in a range, in order and fit to be bounds. */
    public static Query sample(Namespace stored, int size, IdRange within) {
        BsonDocument extreme = doc("$in", List.of(doc("$type", "$_id"), List.of("minKey", "maxKey")));
        return Query.aggregate(
                stored.database(),
                stored.collection(),
                doc("$sample", doc("size", size)),
                doc("$group", doc("_id", "$_id")),
                doc("$match", doc("$expr", doc("$not", List.of(extreme)))),
                doc("$match", within.filter()),
                doc("$sort", doc("_id", 1)));
    }

    /** As a query. Plain comparisons would match only values of the bound's own type. */
    public BsonDocument filter() {
        List<BsonDocument> limits = new ArrayList<>();
        if (min != null) {
            limits.add(doc("$gte", List.of("$_id", doc("$literal", min.get("_id")))));
        }
        if (max != null) {
            limits.add(doc("$lt", List.of("$_id", doc("$literal", max.get("_id")))));
        }
        return limits.isEmpty() ? doc() : doc("$expr", doc("$and", limits));
    }

    /** As fields of a {@code find}. */
    BsonDocument bounds() {
        return doc("hint", doc("_id", 1), "min", min, "max", max);
    }
}
