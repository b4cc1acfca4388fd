package dev.shardkit.restore;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.repository.Segment;
import dev.shardkit.repository.StoredCollection;
import dev.shardkit.support.JobListener;
import dev.shardkit.team.Lead;
import dev.shardkit.team.Report;
import dev.shardkit.team.Team;
import dev.shardkit.transfer.Load;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Has a team's workers load a collection, a share of its segments each. */
record SharedLoad(Lead lead, String backup, @Nullable BsonTimestamp time) {
    /** What the workers left undone, and whether every document that they loaded was acknowledged at its first try. */
    record Outcome(List<Segment> left, boolean smooth) {}

    /** A capped collection has to be loaded in order. */
    static boolean suits(Mapping.Mapped item) {
        return !item.target().capped() && item.source().segments().size() > 1;
    }

    /** The segments of one part. Counting from the name keeps collections of few segments from all falling to the first workers. */
    static List<Segment> part(StoredCollection source, Team team, int part) {
        List<Segment> segments = source.segments();
        long first = Integer.toUnsignedLong(source.name().toString().hashCode());
        return IntStream.range(0, segments.size())
                .filter(index -> team.partOf(first + index) == part)
                .mapToObj(segments::get)
                .toList();
    }

    /** A worker's report: the indexes of the segments of its part that are loaded. */
    static List<BsonDocument> report(Set<Integer> loaded, boolean smooth) {
        return List.of(doc("loaded", List.copyOf(loaded), "smooth", smooth));
    }

    static Set<Integer> loaded(Report report) {
        return report.records().stream()
                .flatMap(record -> record.getArray("loaded").stream())
                .map(index -> index.asInt32().getValue())
                .collect(Collectors.toCollection(TreeSet::new));
    }

    Mono<Outcome> run(StoredCollection source, Load.Target target, JobListener progress) {
        Set<Segment> left = new LinkedHashSet<>(source.segments());
        AtomicBoolean smooth = new AtomicBoolean(true);
        BsonDocument task = doc(
                "backup",
                backup,
                "time",
                time,
                "source",
                source.name().toString(),
                "digests",
                digests(source),
                "shown",
                target.shown().toString(),
                "stored",
                target.stored().toString(),
                "uuid",
                target.uuid(),
                "key",
                target.routing() == null ? null : target.routing().key().pattern(),
                "validated",
                target.validated());
        return lead.share(List.of(task))
                .doOnNext(report -> {
                    List<Segment> part = part(source, lead.team(), report.part());
                    loaded(report).stream()
                            .map(part::get)
                            .filter(left::remove)
                            .forEach(segment -> progress.advance(segment.tally().bytes()));
                    report.records().forEach(record -> smooth.compareAndSet(true, Documents.flag(record, "smooth")));
                })
                .then(Mono.fromSupplier(() -> new Outcome(List.copyOf(left), smooth.get() && left.isEmpty())));
    }

    /** By these a worker checks that it has cut the collection into the same segments. */
    static BsonArray digests(StoredCollection source) {
        return new BsonArray(source.segments().stream()
                .map(segment -> new BsonInt64(segment.tally().digest()))
                .toList());
    }
}
