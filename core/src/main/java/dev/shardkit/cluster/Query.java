package dev.shardkit.cluster;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.ReadPreference;
import dev.shardkit.bson.RawBuilder;
import dev.shardkit.bson.Value;
import java.util.List;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * A command that opens a cursor.
 *
 * @param preference which members of each shard a mongos may ask
 * @param clusterTime a signed {@code $clusterTime}, so that a server whose clock is behind accepts the read concern
 * @param patient whether a reply may take any time, because the server works through a whole collection for it
 */
public record Query(
        String database,
        BsonDocument command,
        ReadPreference preference,
        @Nullable BsonDocument clusterTime,
        boolean patient) {
    public static Query of(String database, BsonDocument command) {
        return new Query(database, command, ReadPreference.primary(), null, false);
    }

    public static Query find(String database, String collection, BsonDocument filter) {
        return of(database, doc("find", collection, "filter", filter));
    }

    /** @param collection null for a pipeline that starts with a stage such as {@code $currentOp} */
    public static Query aggregate(String database, @Nullable String collection, BsonDocument... stages) {
        return of(
                database,
                doc(
                        "aggregate",
                        collection == null ? (Object) 1 : collection,
                        "pipeline",
                        List.of(stages),
                        "cursor",
                        doc()));
    }

    /** A filter for these {@code _id}s, which keeps their bytes. */
    public static BsonDocument idIn(List<Value> ids) {
        RawBuilder list = new RawBuilder(32 * ids.size());
        for (int i = 0; i < ids.size(); i++) {
            list.put(Integer.toString(i), ids.get(i));
        }
        return doc("_id", new RawBuilder().putArray("$in", list.build()).build());
    }

    /** This query with more fields in its command. */
    public Query with(BsonDocument fields) {
        BsonDocument changed = new BsonDocument();
        changed.putAll(command);
        changed.putAll(fields);
        return new Query(database, changed, preference, clusterTime, patient);
    }

    public Query preferring(ReadPreference preference) {
        return new Query(database, command, preference, clusterTime, patient);
    }

    public Query withoutTimeout() {
        return new Query(database, command, preference, clusterTime, true);
    }

    Query gossiping(@Nullable BsonDocument clusterTime) {
        return new Query(database, command, preference, clusterTime, patient);
    }

    @Override
    public String toString() {
        return Node.action(database, command);
    }
}
