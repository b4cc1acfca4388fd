package dev.shardkit.repository;

import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Namespace;
import java.util.List;
import org.bson.BsonBinary;
import org.jspecify.annotations.Nullable;

/**
 * A collection or view in a backup. The segments of a capped collection are in its order.
 *
 * @param uuid the one it had at the source, if it has one and the backup kept it
 * @param tally exact unless it is {@link #layered}, and then the source's own estimate, with no digest. See {@link State}
 */
public record StoredCollection(
        Definition definition, @Nullable BsonBinary uuid, List<Layer> layers, Tally tally) {
    /** One that is just these segments. */
    public static StoredCollection of(Definition definition, @Nullable BsonBinary uuid, List<Segment> segments) {
        Layer base = Layer.base(segments);
        return new StoredCollection(definition, uuid, List.of(base), base.tally());
    }

    public static StoredCollection empty(Definition definition, @Nullable BsonBinary uuid) {
        return of(definition, uuid, List.of());
    }

    public StoredCollection redefined(Definition definition) {
        return new StoredCollection(definition, uuid, layers, tally);
    }

    public Namespace name() {
        return definition.name();
    }

    public boolean layered() {
        return layers.size() > 1;
    }

    /** The objects of all its layers. */
    public List<Segment> segments() {
        return layers.stream().flatMap(Layer::files).toList();
    }

    public long storedBytes() {
        return segments().stream().mapToLong(Segment::size).sum();
    }
}
