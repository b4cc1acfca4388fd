package dev.shardkit.backup;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Documents;
import dev.shardkit.repository.Contents;
import dev.shardkit.repository.Segment;
import dev.shardkit.team.Team;
import dev.shardkit.transfer.Bookmarks;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/** The ranges of the collections that a team reads, numbered so that each falls to one worker. */
final class Parts {
    private final List<Holding> holdings;
    private final List<Piece> pieces = new ArrayList<>();

    private record Piece(Bookmarks<Segment> bookmarks, Bookmarks.Slot slot) {}

    /** @param holdings each planned, and in an order that a rerun of the lead repeats */
    Parts(List<Holding> holdings) {
        this.holdings = holdings;
        for (Holding holding : holdings) {
            Bookmarks<Segment> bookmarks = requireNonNull(holding.unfinished());
            bookmarks.slots().forEach(slot -> pieces.add(new Piece(bookmarks, slot)));
        }
    }

    static Parts decode(List<RawBsonDocument> task) {
        return new Parts(Contents.groups("holding", task, Holding::decode));
    }

    List<BsonDocument> encode(BsonDocument head) {
        return Stream.concat(Stream.of(head), holdings.stream().flatMap(holding -> holding.encode().stream()))
                .toList();
    }

    List<Holding> holdings() {
        return holdings;
    }

    /** Keeps a scan with these bookmarks to one worker's ranges. */
    void limitTo(Team team, int part) {
        holdings.forEach(holding -> requireNonNull(holding.unfinished()).limit());
        of(team, part)
                .forEach(number ->
                        pieces.get(number).bookmarks().allow(pieces.get(number).slot()));
    }

    /** One worker's finished ranges. */
    List<BsonDocument> report(Team team, int part) {
        return of(team, part)
                .boxed()
                .flatMap(number -> pieces
                        .get(number)
                        .bookmarks()
                        .result(pieces.get(number).slot())
                        .stream()
                        .map(segment -> doc(
                                "piece",
                                number,
                                "segment",
                                segment.map(Segment::toBson).orElse(null))))
                .toList();
    }

    /** Gives how many bytes of documents are new in this report. */
    long absorb(List<RawBsonDocument> report) {
        long bytes = 0;
        for (RawBsonDocument done : report) {
            Piece piece = pieces.get((int) Documents.number(done, "piece"));
            Optional<Segment> segment =
                    Optional.ofNullable(done.get("segment")).map(found -> Segment.of(found.asDocument()));
            if (piece.bookmarks().finish(piece.slot(), segment)) {
                bytes += segment.map(found -> found.tally().bytes()).orElse(0L);
            }
        }
        return bytes;
    }

    private IntStream of(Team team, int part) {
        return IntStream.range(0, pieces.size()).filter(number -> team.partOf(number) == part);
    }
}
