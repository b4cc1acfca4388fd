package dev.shardkit.repository;

import dev.shardkit.bson.Tally;
import java.util.List;
import java.util.stream.Stream;

/**
 * One step towards a collection's state in a backup.
 *
 * @param keys documents that hold just an {@code _id}
 */
public record Layer(Kind kind, List<Segment> keys, List<Segment> segments) {
    /** What its segments hold. */
    public enum Kind {
        /** Documents. It is the first layer. */
        BASE,
        /** The documents that have its keys, in place of all earlier ones that do. A key without any is a deletion. */
        CHANGES,
        /** Events to apply in order, which keeps the order of a capped collection. */
        EVENTS
    }

    public static Layer base(List<Segment> segments) {
        return new Layer(Kind.BASE, List.of(), segments);
    }

    public Tally tally() {
        return segments.stream().map(Segment::tally).reduce(Tally.EMPTY, Tally::plus);
    }

    public Stream<Segment> files() {
        return Stream.concat(keys.stream(), segments.stream());
    }
}
