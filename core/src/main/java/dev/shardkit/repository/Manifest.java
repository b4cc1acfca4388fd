package dev.shardkit.repository;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Route;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;

/**
 * The small record whose presence makes a backup exist.
 *
 * @param clusterTime the moment that the backup holds; none for a standalone server
 * @param route DIRECT if the shards were read themselves, MONGOS if through a router; AUTO where there are no shards
 * @param collections how many collections and views it holds
 * @param tally of their documents, without users and roles; an estimate if it is {@code layered}
 * @param layered whether some collection has changes on top of its base
 * @param storedBytes of its own objects, without those that it shares with earlier backups
 * @param notices what the operator was told about it
 * @param contents the object that lists the collections and their segments
 */
public record Manifest(
        String id,
        Origin origin,
        Selection selection,
        @Nullable BsonTimestamp clusterTime,
        Instant startedAt,
        Instant finishedAt,
        Route route,
        int collections,
        Tally tally,
        boolean layered,
        Chain chain,
        long storedBytes,
        List<String> notices,
        Segment contents) {

    private static final String LAYERS = "layers";

    /** Backups of one deployment go by its clock, which the machines that took them may not share. */
    static final Comparator<Manifest> OLDEST_FIRST = Comparator.comparing(Manifest::time)
            .thenComparing(Manifest::clusterTime, Comparator.nullsFirst(Comparator.naturalOrder()))
            .thenComparing(Manifest::startedAt);

    /** The moment that the backup holds, to the second. */
    public Instant time() {
        return clusterTime == null
                ? startedAt.truncatedTo(ChronoUnit.SECONDS)
                : Instant.ofEpochSecond(Integer.toUnsignedLong(clusterTime.getTime()));
    }

    /** Equal for backups of the same deployment and selection, among which one is the latest. */
    public Object series() {
        return List.of(origin.id(), selection);
    }

    static Manifest of(BsonDocument stored) {
        List<String> required = new ArrayList<>(Documents.strings(stored, "requires"));
        boolean layered = required.remove(LAYERS);
        if (!required.isEmpty()) {
            throw new ShardkitException("Backup " + Documents.text(stored, "id") + " uses " + Words.some(required)
                    + ", which this shardkit does not know. Use a later release.");
        }
        return new Manifest(
                Documents.text(stored, "id"),
                Origin.of(stored.getDocument("origin")),
                Selection.of(Documents.strings(stored, "include"), Documents.strings(stored, "exclude")),
                stored.get("clusterTime") instanceof BsonTimestamp time ? time : null,
                Instant.ofEpochMilli(stored.getDateTime("startedAt").getValue()),
                Instant.ofEpochMilli(stored.getDateTime("finishedAt").getValue()),
                Route.valueOf(Documents.text(stored, "route")),
                stored.getInt32("collections").getValue(),
                Segment.tallyOf(stored),
                layered,
                Chain.of(stored),
                stored.getInt64("storedBytes").getValue(),
                Documents.strings(stored, "notices"),
                Segment.of(stored.getDocument("contents")));
    }

    BsonDocument toBson() {
        BsonDocument stored = Segment.withTally(
                doc(
                        "id",
                        id,
                        "requires",
                        layered ? List.of(LAYERS) : List.of(),
                        "origin",
                        origin.toBson(),
                        "include",
                        selection.includes().stream().map(Object::toString).toList(),
                        "exclude",
                        selection.excludes().stream().map(Object::toString).toList(),
                        "clusterTime",
                        clusterTime,
                        "startedAt",
                        startedAt,
                        "finishedAt",
                        finishedAt,
                        "route",
                        route.name(),
                        "collections",
                        collections,
                        "storedBytes",
                        storedBytes,
                        "notices",
                        notices,
                        "contents",
                        contents.toBson()),
                tally);
        stored.putAll(chain.toBson());
        return stored;
    }
}
