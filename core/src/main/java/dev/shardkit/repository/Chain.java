package dev.shardkit.repository;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;

/**
 * How a backup builds on earlier ones.
 *
 * @param parent the backup that it continues; none for a full one
 * @param length how many incremental backups lead from the full one to this
 * @param uses the other backups whose segments it names
 */
public record Chain(@Nullable String parent, int length, List<String> uses) {
    public static final Chain NONE = new Chain(null, 0, List.of());

    public static Chain of(BsonDocument manifest) {
        return new Chain(
                manifest.get("parent") instanceof BsonString parent ? parent.getValue() : null,
                (int) Documents.number(manifest, "chainLength"),
                Documents.strings(manifest, "uses"));
    }

    public BsonDocument toBson() {
        return parent == null ? doc() : doc("parent", parent, "chainLength", length, "uses", uses);
    }
}
