package dev.shardkit.catalog;

import dev.shardkit.routing.ShardKey;
import dev.shardkit.support.ShardkitException;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.bson.BsonString;

/** Users name a time series' key by the fields of its measurements; the server holds it by those of its buckets. */
public final class BucketKeys {
    private static final String META = "meta";
    private static final String EARLIEST = "control.min.";
    private static final String LATEST = "control.max.";

    private BucketKeys() {}

    public static ShardKey asUsersWriteIt(Definition definition, ShardKey stored) {
        return translate(
                definition,
                stored,
                path -> path.startsWith(EARLIEST)
                        ? path.substring(EARLIEST.length())
                        : field(definition, "metaField") + path.substring(META.length()));
    }

    public static ShardKey asStored(Definition definition, ShardKey typed) {
        return translate(definition, typed, path -> {
            String meta = field(definition, "metaField");
            if (path.equals(field(definition, "timeField"))) {
                return EARLIEST + path;
            }
            if (!(path + ".").startsWith(meta + ".")) {
                throw new ShardkitException(definition.name()
                        + " is a time series, so its shard key can use only its time field and its meta field, not "
                        + path + ".");
            }
            return META + path.substring(meta.length());
        });
    }

    /** The key pattern of the index that the server would make for this stored key. */
    public static BsonDocument indexKey(Definition definition, ShardKey stored) {
        BsonDocument key = new BsonDocument();
        stored.pattern().forEach((path, kind) -> {
            key.append(path, kind);
            if (definition.kind() == Kind.TIMESERIES && path.startsWith(EARLIEST)) {
                key.append(LATEST + path.substring(EARLIEST.length()), kind);
            }
        });
        return key;
    }

    private static ShardKey translate(Definition definition, ShardKey key, UnaryOperator<String> path) {
        return definition.kind() != Kind.TIMESERIES
                ? key
                : new ShardKey(key.fields().stream()
                        .map(field -> new ShardKey.Field(path.apply(field.path()), field.hashed()))
                        .toList());
    }

    private static String field(Definition definition, String option) {
        return definition
                .options()
                .getDocument("timeseries")
                .getString(option, new BsonString(""))
                .getValue();
    }
}
