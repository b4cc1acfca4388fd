package dev.shardkit.backup;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.catalog.Catalog;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.changes.Recorder;
import dev.shardkit.repository.Chain;
import dev.shardkit.repository.Contents;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Segment;
import dev.shardkit.repository.StoredBackup;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** All that a backup under way has stored so far. Saved now and then, it is what a rerun goes on from. */
final class Progress {
    private final Chain chain;
    private final Map<Namespace, Holding> holdings = new HashMap<>();
    private final List<MarkRun> runs = new ArrayList<>();
    private Recorder.@Nullable Place place;

    /** A segment of {@link Marks}, none of them later than {@code end}. */
    private record MarkRun(Segment segment, BsonTimestamp end) {}

    private Progress(Chain chain) {
        this.chain = chain;
    }

    static Progress none() {
        return new Progress(Chain.NONE);
    }

    /** An incremental backup starts with all that its parent holds. */
    static Progress after(StoredBackup parent) {
        Manifest manifest = parent.manifest();
        BsonTimestamp time = requireNonNull(manifest.clusterTime());
        Progress progress =
                new Progress(new Chain(manifest.id(), manifest.chain().length() + 1, List.of()));
        parent.contents().forEach(stored -> progress.put(Holding.exact(stored, time)));
        progress.place = new Recorder.Place(time, null);
        return progress;
    }

    Chain chain() {
        return chain;
    }

    /** Up to where the changes have been marked; none before the first snapshot. */
    synchronized Optional<Recorder.Place> place() {
        return Optional.ofNullable(place);
    }

    synchronized void mark(Optional<Segment> marks, Recorder.Place end) {
        marks.ifPresent(segment -> runs.add(new MarkRun(segment, end.time())));
        place = end;
    }

    synchronized List<Segment> marks() {
        return runs.stream().map(MarkRun::segment).toList();
    }

    synchronized Optional<Holding> holding(Namespace name) {
        return Optional.ofNullable(holdings.get(name));
    }

    synchronized void put(Holding holding) {
        holdings.put(holding.stored().name(), holding);
    }

    synchronized void drop(Namespace name) {
        holdings.remove(name);
    }

    /** Lets go of what does not lead to a collection of this catalog, and of the marks that nothing needs any more. */
    synchronized void narrowTo(Catalog catalog, BsonTimestamp time) {
        holdings.keySet()
                .retainAll(catalog.collections().stream()
                        .filter(collection -> holding(collection.name())
                                .filter(held -> held.leadsTo(collection))
                                .isPresent())
                        .map(SourceCollection::name)
                        .collect(Collectors.toSet()));
        BsonTimestamp oldest = holdings.values().stream()
                .map(Holding::since)
                .min(Comparator.naturalOrder())
                .orElse(time);
        runs.removeIf(run -> run.end().compareTo(oldest) <= 0);
    }

    synchronized Stream<Segment> segments() {
        return Stream.concat(
                marks().stream(), List.copyOf(holdings.values()).stream().flatMap(Holding::segments));
    }

    /** @param head what is being backed up */
    synchronized List<BsonDocument> encode(BsonDocument head) {
        BsonDocument first = doc("record", "progress", "chain", chain.toBson());
        first.putAll(head);
        if (place != null) {
            first.putAll(doc("time", place.time(), "token", place.token()));
        }
        List<BsonDocument> records = new ArrayList<>(List.of(first));
        runs.forEach(run -> records.add(doc(
                "record", "marks", "end", run.end(), "segment", run.segment().toBson())));
        holdings.values().forEach(holding -> records.addAll(holding.encode()));
        return records;
    }

    static Chain chainOf(RawBsonDocument first) {
        return Chain.of(first.getDocument("chain"));
    }

    static Progress decode(List<RawBsonDocument> records) {
        RawBsonDocument first = records.get(0);
        Progress progress = new Progress(chainOf(first));
        progress.place = new Recorder.Place(
                first.getTimestamp("time"), first.get("token") instanceof RawBsonDocument token ? token : null);
        Contents.only("marks", records)
                .forEach(run -> progress.runs.add(
                        new MarkRun(Segment.of(run.getDocument("segment")), run.getTimestamp("end"))));
        Contents.groups("holding", records, Holding::decode).forEach(progress::put);
        return progress;
    }
}
