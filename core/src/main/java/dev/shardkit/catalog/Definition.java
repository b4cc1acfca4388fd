package dev.shardkit.catalog;

import static dev.shardkit.bson.Documents.raw;

import dev.shardkit.bson.Documents;
import dev.shardkit.routing.ZoneRange;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Everything about a collection or view but its documents, as the server's own bytes.
 *
 * @param options what {@code create} takes
 * @param indexes what {@code createIndexes} takes; for a time series, on its buckets
 * @param mixedSchema whether a time series may have old buckets that hold several types in one field
 */
public record Definition(
        Namespace name,
        Kind kind,
        RawBsonDocument options,
        List<RawBsonDocument> indexes,
        @Nullable Sharding sharding,
        boolean mixedSchema) {
    public static final String ID_INDEX = "_id_";

    /** The collection that holds the documents. */
    public Namespace stored() {
        return kind == Kind.TIMESERIES ? name.buckets() : name;
    }

    public boolean capped() {
        return Documents.flag(options, "capped");
    }

    /** Whether documents are stored in the order of {@code _id}, rather than by a record number. */
    public boolean clustered() {
        return kind == Kind.TIMESERIES || options.containsKey("clusteredIndex");
    }

    /** Whether the server deletes its documents as they age. */
    public boolean expires() {
        return expires(options) || indexes.stream().anyMatch(Definition::expires);
    }

    public static boolean expires(RawBsonDocument optionsOrIndex) {
        return optionsOrIndex.containsKey("expireAfterSeconds");
    }

    public List<ZoneRange> zones() {
        return sharding == null ? List.of() : sharding.zones();
    }

    /** The smallest index that can back the shard key. */
    public Optional<RawBsonDocument> shardKeyIndex() {
        if (sharding == null) {
            return Optional.empty();
        }
        return indexes.stream()
                .filter(index -> sharding.key().isPrefixOf(keyOf(index)))
                .filter(index -> !Documents.flag(index, "sparse") && !Documents.flag(index, "hidden"))
                .filter(index -> !index.containsKey("partialFilterExpression") && !index.containsKey("collation"))
                .min(Comparator.<RawBsonDocument>comparingInt(
                                index -> keyOf(index).size())
                        .thenComparing(index -> !Documents.flag(index, "unique")));
    }

    public static RawBsonDocument keyOf(RawBsonDocument index) {
        return raw(index.getDocument("key"));
    }

    public static String nameOf(RawBsonDocument index) {
        return Documents.text(index, "name");
    }

    public Definition named(Namespace name) {
        return new Definition(name, kind, options, indexes, sharding, mixedSchema);
    }

    public Definition withOptions(RawBsonDocument options) {
        return new Definition(name, kind, options, indexes, sharding, mixedSchema);
    }

    public Definition withIndexes(List<RawBsonDocument> indexes) {
        return new Definition(name, kind, options, indexes, sharding, mixedSchema);
    }

    public Definition withSharding(@Nullable Sharding sharding) {
        return new Definition(name, kind, options, indexes, sharding, mixedSchema);
    }

    /**
     * Without the version of each collation. That names the server's build of the collation library, and a server with
     * another build refuses it.
     */
    public Definition portable() {
        return withOptions(portable(options))
                .withIndexes(indexes.stream().map(Definition::portable).toList());
    }

    /** The same for one set of options, or one index. */
    public static RawBsonDocument portable(RawBsonDocument holder) {
        RawBsonDocument result = holder;
        if (holder.get("collation") instanceof RawBsonDocument collation) {
            result = Documents.with(result, "collation", Documents.without(collation, "version"));
        }
        if (holder.get("originalSpec") instanceof RawBsonDocument original) {
            result = Documents.with(result, "originalSpec", portable(original));
        }
        return result;
    }
}
