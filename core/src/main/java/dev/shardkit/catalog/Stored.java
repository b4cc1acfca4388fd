package dev.shardkit.catalog;

import dev.shardkit.bson.Documents;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/** Reads names and options as a server keeps them, which is also how its change events give them. */
public final class Stored {
    private static final int UUID_LENGTH = 36;

    private Stored() {}

    /** The name that users know: that of the time series, for its buckets. */
    public static Namespace userName(Namespace stored) {
        return Entry.userName(stored);
    }

    /** Whether it is the collection that holds a database's views. */
    public static boolean holdsViews(Namespace stored) {
        return stored.collection().equals("system.views");
    }

    /** The collection that the server's own resharding copies into one of this name; none for any other name. */
    public static Optional<BsonBinary> reshardingSource(Namespace stored) {
        String name = stored.collection();
        return Entry.isResharding(stored)
                ? Optional.of(new BsonBinary(UUID.fromString(name.substring(name.length() - UUID_LENGTH))))
                : Optional.empty();
    }

    /**
     * What a {@code create} event makes; none if that is the server's bookkeeping. A temporary collection counts, and
     * keeps its option {@code temp}.
     */
    public static Optional<Definition> created(Namespace stored, RawBsonDocument description) {
        RawBsonDocument options = Documents.without(description, "idIndex", "recordIdsReplicated");
        List<RawBsonDocument> indexes =
                description.get("idIndex") instanceof BsonDocument index ? List.of(Documents.detach(index)) : List.of();
        boolean view = options.containsKey("viewOn");
        return new Entry(stored, "", view, null, Documents.without(options, "temp"), indexes, false).isData()
                ? Optional.of(new Entry(stored, "", view, null, options, indexes, false).definition())
                : Optional.empty();
    }
}
