package dev.shardkit.history;

import dev.shardkit.bson.Batch;
import dev.shardkit.catalog.Selection;
import dev.shardkit.changes.Change;
import dev.shardkit.changes.Times;
import dev.shardkit.repository.Head;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Origin;
import dev.shardkit.repository.Recording;
import dev.shardkit.repository.Repository;
import dev.shardkit.support.ShardkitException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonTimestamp;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Recordings of one deployment and selection that follow each other without a gap, read as one stream of events. */
public final class Timeline {
    private final Repository repository;
    private final List<Part> parts = new ArrayList<>();
    private BsonTimestamp settled = Times.EARLIEST;

    /** A recording, and the times for which it is the one that is read; both are included. */
    private record Part(Recording recording, BsonTimestamp from, BsonTimestamp to) {
        boolean holds(BsonTimestamp time) {
            return !Times.before(time, from) && !Times.before(to, time);
        }
    }

    /** A piece, and those of its events that are wanted. */
    record Slice(Recording.Piece piece, Flux<Batch> events) {}

    private Timeline(Repository repository, Recording first) {
        this.repository = repository;
        parts.add(new Part(first, first.from(), Times.previous(first.until())));
    }

    /** @param recordings by their start, which is also the order of the result */
    public static List<Timeline> of(Repository repository, List<Recording> recordings) {
        List<Timeline> all = new ArrayList<>();
        Map<Object, Timeline> open = new HashMap<>();
        for (Recording recording : recordings) {
            Timeline line = open.get(recording.series());
            if (line == null || Times.before(line.until(), recording.from())) {
                line = new Timeline(repository, recording);
                open.put(recording.series(), line);
                all.add(line);
            } else if (Times.before(line.until(), recording.until())) {
                line.parts.add(new Part(recording, line.until(), Times.previous(recording.until())));
            }
            line.settled = Times.max(line.settled, recording.settled());
        }
        return all;
    }

    public Recording first() {
        return parts.get(0).recording();
    }

    /** The recording that reaches furthest. */
    public Recording last() {
        return parts.get(parts.size() - 1).recording();
    }

    /** Every event from the first recording's start up to, but without, this time is here. */
    public BsonTimestamp until() {
        return last().until();
    }

    /** The latest time at which every transaction is known to be whole. */
    public BsonTimestamp settled() {
        return settled;
    }

    /** Whether it records all that the backup holds, at whatever time. */
    public boolean fits(Manifest backup) {
        return fits(first().origin(), first().selection(), backup);
    }

    /** The same, for a recording that is yet to be made. */
    public static boolean fits(Origin origin, Selection selection, Manifest backup) {
        return backup.clusterTime() != null
                && origin.id().equals(backup.origin().id())
                && selection.covers(backup.selection());
    }

    /** Whether its events lead on from the backup. */
    public boolean continues(Manifest backup) {
        BsonTimestamp time = backup.clusterTime();
        return time != null
                && fits(backup)
                && !Times.before(Times.next(time), first().from())
                && !Times.before(settled, time);
    }

    /** The events that change collections rather than documents, from the start and up to a time. */
    Flux<Change> catalog(BsonTimestamp to) {
        return parts(Times.EARLIEST, to)
                .filter(part -> part.recording().catalogEvents() > 0)
                .concatMap(
                        part -> head(part).flatMapIterable(Head::catalog).filter(change -> part.holds(change.time())),
                        0);
    }

    /** Both times are included. It fails if a piece is missing or damaged. */
    Flux<Batch> events(BsonTimestamp from, BsonTimestamp to) {
        return slices(from, to).concatMap(Slice::events, 0);
    }

    Flux<Slice> slices(BsonTimestamp from, BsonTimestamp to) {
        return parts(from, to)
                .concatMap(
                        part -> head(part)
                                .flatMapIterable(Head::pieces)
                                .filter(piece -> !Times.before(piece.to(), part.from())
                                        && !Times.before(part.to(), piece.from()))
                                .map(piece -> new Slice(piece, read(part, piece))),
                        0);
    }

    /** The recordings that are read, in order. */
    List<Recording> recordings() {
        return parts.stream().map(Part::recording).toList();
    }

    private Flux<Batch> read(Part part, Recording.Piece piece) {
        Flux<Batch> all = repository.read(piece.segment());
        return part.holds(piece.from()) && part.holds(piece.to())
                ? all
                : all.map(batch -> batch.retain(event -> part.holds(new Change(event.asDocument()).time())));
    }

    private Flux<Part> parts(BsonTimestamp from, BsonTimestamp to) {
        return Flux.fromIterable(parts)
                .map(part -> new Part(part.recording(), Times.max(from, part.from()), Times.min(to, part.to())))
                .filter(part -> !Times.before(part.to(), part.from()));
    }

    private Mono<Head> head(Part part) {
        String id = part.recording().id();
        return repository.recordings().head(id).doOnNext(head -> {
            if (Times.before(head.recording().until(), part.recording().until())) {
                throw new ShardkitException(repository.recordings().locate(id)
                        + " holds less than it did a moment ago. Check the store, then run the command again.");
            }
        });
    }
}
