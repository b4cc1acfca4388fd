package dev.shardkit.catalog;

import static dev.shardkit.bson.Documents.raw;

import dev.shardkit.bson.Documents;
import java.util.List;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * One server's own record of a collection or view.
 *
 * @param stored the name as the server has it, which for a time series is that of its buckets
 * @param shard empty unless the server is a shard
 */
record Entry(
        Namespace stored,
        String shard,
        boolean view,
        @Nullable BsonBinary uuid,
        RawBsonDocument options,
        List<RawBsonDocument> indexes,
        boolean mixedSchema) {
    /** From a result of {@code $listCatalog}. */
    static Entry ofCatalog(RawBsonDocument entry) {
        Namespace name = new Namespace(Documents.text(entry, "db"), Documents.text(entry, "name"));
        String shard = entry.getString("shard", new BsonString("")).getValue();
        if (!entry.containsKey("md")) {
            RawBsonDocument options = Documents.without(entry, "db", "name", "type", "shard", "ns", "_id");
            return new Entry(name, shard, true, null, options, List.of(), false);
        }
        BsonDocument metadata = entry.getDocument("md");
        RawBsonDocument options = raw(metadata.getDocument("options"));
        List<RawBsonDocument> built = Documents.list(metadata, "indexes").stream()
                .filter(index -> Documents.flag(index, "ready"))
                .map(index -> Documents.without(raw(index.getDocument("spec")), "ns"))
                .toList();
        return new Entry(
                name,
                shard,
                false,
                options.getBinary("uuid"),
                Documents.without(options, "uuid", "recordIdsReplicated"),
                built,
                Documents.flag(metadata, "timeseriesBucketsMayHaveMixedSchemaData"));
    }

    /** From the results of {@code listCollections} and {@code listIndexes}. */
    static Entry ofListing(Listed listed, List<RawBsonDocument> indexes) {
        return new Entry(
                listed.name(),
                "",
                listed.kind() != Kind.COLLECTION,
                listed.uuid(),
                listed.options(),
                indexes.stream()
                        .filter(index -> !index.containsKey("clustered"))
                        .toList(),
                false);
    }

    /** The name that users know. */
    Namespace name() {
        return isBuckets() ? userName(stored) : stored;
    }

    static Namespace userName(Namespace stored) {
        String name = stored.collection();
        return name.startsWith(Namespace.BUCKETS)
                ? new Namespace(stored.database(), name.substring(Namespace.BUCKETS.length()))
                : stored;
    }

    /** Whether it is the copy that the server's own resharding is filling. */
    static boolean isResharding(Namespace stored) {
        return stored.collection().matches("system\\.(buckets\\.)?resharding\\.[0-9a-f-]{36}");
    }

    Definition definition() {
        if (isBuckets()) {
            // The server derives these two from the time series options, and refuses them from a client.
            return new Definition(
                    name(),
                    Kind.TIMESERIES,
                    Documents.without(options, "validator", "clusteredIndex"),
                    indexes,
                    null,
                    mixedSchema);
        }
        return new Definition(
                stored, view ? Kind.VIEW : Kind.COLLECTION, FencedOptions.real(options), indexes, null, false);
    }

    private boolean isBuckets() {
        return stored.collection().startsWith(Namespace.BUCKETS) && options.containsKey("timeseries");
    }

    /** Whether it is somebody's data, rather than the server's bookkeeping. */
    boolean isData() {
        String collection = name().collection();
        if (isResharding(stored) || Documents.flag(options, "temp")) {
            return false;
        }
        if (view) {
            // A time series shows up twice: as its buckets, and as this view of them.
            return !Documents.text(options, "viewOn").equals(stored.buckets().collection());
        }
        if (!collection.startsWith("system.") || collection.equals("system.js")) {
            return true;
        }
        return !stored.database().equals("admin") && !collection.matches("system\\.(views|profile|drop\\..*)");
    }
}
