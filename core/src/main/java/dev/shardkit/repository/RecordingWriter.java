package dev.shardkit.repository;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Selection;
import dev.shardkit.changes.Change;
import dev.shardkit.changes.Fragments;
import dev.shardkit.changes.Times;
import dev.shardkit.support.Permits;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Adds to a recording that no other process writes, and goes on to a new one when its head has grown large. A piece is
 * durable before the head names it. After a failure the writer is not to be used again.
 */
public final class RecordingWriter {
    private static final int MOST_PIECES = 500;
    private static final int MOST_CATALOG_EVENTS = 1000;

    private final DocumentStore store;
    private final Hold hold;
    private final Selection selection;
    private final Permits turn = new Permits(1);
    private final List<Recording.Piece> pieces = new ArrayList<>();
    private final List<Change> catalog = new ArrayList<>();
    private String id = Layout.newId(Instant.now());
    private Origin origin;
    private BsonTimestamp from;
    private BsonTimestamp until;
    private BsonTimestamp settled = Times.EARLIEST;
    private @Nullable String previous;
    private @Nullable String gap;
    private boolean begun;

    RecordingWriter(
            DocumentStore store,
            Hold hold,
            Origin origin,
            Selection selection,
            BsonTimestamp from,
            @Nullable String previous,
            @Nullable String gap) {
        this.store = store;
        this.hold = hold;
        this.origin = origin;
        this.selection = selection;
        this.from = from;
        this.until = from;
        this.previous = previous;
        this.gap = gap;
    }

    /**
     * Stores the next events, if there are any.
     *
     * @param end every event before it has now been given
     */
    public Mono<Void> append(List<Change> changes, BsonTimestamp end) {
        return turn.with(Mono.defer(() -> {
            // Only if the time has moved on are all the events at the new time among these.
            boolean roll = Times.before(until, end)
                    && (pieces.size() >= MOST_PIECES || catalog.size() >= MOST_CATALOG_EVENTS)
                    && !changes.isEmpty();
            return add(changes, end).then(roll ? Mono.defer(() -> roll(changes)) : Mono.empty());
        }));
    }

    /**
     * Makes a time restorable.
     *
     * @param time all that a snapshot there sees has been appended
     * @param now the deployment as it is by then
     */
    public Mono<Void> settle(BsonTimestamp time, Origin now) {
        return turn.with(Mono.defer(() -> {
            settled = Times.max(settled, time);
            origin = now;
            return writeHead();
        }));
    }

    private Mono<Void> add(List<Change> changes, BsonTimestamp end) {
        BsonTimestamp to = Times.max(until, end);
        if (changes.isEmpty()) {
            until = to;
            return Mono.empty();
        }
        return (begun ? Mono.<Void>empty() : writeHead())
                .then(store.write(
                        Layout.piece(id, pieces.size()),
                        Mono.fromSupplier(() -> Fragments.split(changes)).flux()))
                .flatMap(segment -> {
                    long deletes = changes.stream().filter(Change::isDelete).count();
                    pieces.add(new Recording.Piece(segment, until, to, settled, deletes));
                    changes.stream()
                            .filter(change -> !change.isWrite())
                            .forEach(change -> catalog.add(new Change(Documents.detach(change.event()))));
                    until = to;
                    return writeHead();
                });
    }

    /** The new recording starts at a time of which some events may have come already, so it gets those too. */
    private Mono<Void> roll(List<Change> last) {
        previous = id;
        id = Layout.newId(Instant.now());
        from = until;
        gap = null;
        begun = false;
        pieces.clear();
        catalog.clear();
        return add(
                last.stream()
                        .filter(change -> !Times.before(change.time(), from))
                        .toList(),
                until);
    }

    private Mono<Void> writeHead() {
        Recording recording = new Recording(
                id,
                origin,
                selection,
                from,
                until,
                settled,
                previous,
                gap,
                pieces.stream()
                        .mapToLong(piece -> piece.segment().tally().documents())
                        .sum(),
                catalog.size(),
                pieces.stream().mapToLong(piece -> piece.segment().size()).sum());
        Mono<Void> held = begun ? Mono.empty() : hold.recording(id);
        begun = true;
        return held.then(store.write(Layout.head(id), new Head(recording, pieces, catalog).encode()))
                .then();
    }
}
