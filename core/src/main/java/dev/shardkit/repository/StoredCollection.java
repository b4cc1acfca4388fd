package dev.shardkit.repository;

import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Namespace;
import java.util.List;

/** A collection or view in a backup. The segments of a capped collection are in its order. */
public record StoredCollection(Definition definition, List<Segment> segments) {
    public Namespace name() {
        return definition.name();
    }

    public Tally tally() {
        return segments.stream().map(Segment::tally).reduce(Tally.EMPTY, Tally::plus);
    }

    public long storedBytes() {
        return segments.stream().mapToLong(Segment::size).sum();
    }
}
