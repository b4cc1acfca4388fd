package dev.shardkit.transfer;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Documents;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/** How each share of a collection was cut into ranges, and what a sink made of those that are finished. */
public final class Bookmarks<R> {
    private final Map<String, Plan<R>> plans = new ConcurrentHashMap<>();
    private final Set<Slot> allowed = ConcurrentHashMap.newKeySet();
    private volatile boolean limited;

    /** @param done by the range's index; empty for one that held no document */
    record Plan<R>(List<Range> ranges, Map<Integer, Optional<R>> done) {
        /** The server process that it was made for, if its ranges are in record numbers. */
        Optional<String> process() {
            return ranges.stream().findFirst().map(Range::records).map(Range.Records::process);
        }
    }

    /** One range of the collection. */
    public record Slot(String share, int index) {}

    /** Those that have been planned, in an order that {@link #decode} keeps. */
    public List<Slot> slots() {
        return new TreeMap<>(plans)
                .entrySet().stream()
                        .flatMap(plan -> IntStream.range(
                                        0, plan.getValue().ranges().size())
                                .mapToObj(index -> new Slot(plan.getKey(), index)))
                        .toList();
    }

    /** Nothing if the range is not finished; an empty result if it held no document. */
    public Optional<Optional<R>> result(Slot slot) {
        return Optional.ofNullable(
                requireNonNull(plans.get(slot.share())).done().get(slot.index()));
    }

    /** Takes a result from elsewhere, and tells whether that is news. */
    public boolean finish(Slot slot, Optional<R> result) {
        return requireNonNull(plans.get(slot.share())).done().putIfAbsent(slot.index(), result) == null;
    }

    /** From now on a scan plans nothing, and reads only the ranges that are {@link #allow}ed and can be read as planned. */
    public void limit() {
        limited = true;
    }

    public void allow(Slot slot) {
        allowed.add(slot);
    }

    boolean wants(Share share, int index) {
        return !limited || allowed.contains(new Slot(key(share), index));
    }

    Optional<Plan<R>> of(Share share) {
        if (limited && allowed.stream().noneMatch(slot -> slot.share().equals(key(share)))) {
            return Optional.of(new Plan<>(List.of(), Map.of()));
        }
        return Optional.ofNullable(plans.get(key(share)));
    }

    Plan<R> begin(Share share, List<Range> ranges) {
        Plan<R> plan = new Plan<>(ranges, new ConcurrentHashMap<>());
        plans.put(key(share), plan);
        return plan;
    }

    void forget(Share share) {
        if (limited) {
            allowed.removeIf(slot -> slot.share().equals(key(share)));
        } else {
            plans.remove(key(share));
        }
    }

    private static String key(Share share) {
        return Objects.toString(share.shard(), share.routed() ? "(routers)" : "");
    }

    public Stream<R> results() {
        return plans.values().stream()
                .flatMap(plan -> plan.done().values().stream())
                .flatMap(Optional::stream);
    }

    /** A record for each range. Ranges that are read back from these can be read only without a snapshot. */
    public List<BsonDocument> encode(Function<R, BsonDocument> encode) {
        List<BsonDocument> all = new ArrayList<>();
        plans.forEach((share, plan) -> {
            for (int index = 0; index < plan.ranges().size(); index++) {
                Range range = plan.ranges().get(index);
                Optional<R> result = plan.done().get(index);
                BsonDocument record =
                        doc("record", "range", "share", share, "find", range.find(), "done", result != null);
                if (range.records() != null) {
                    record.putAll(doc(
                            "process",
                            range.records().process(),
                            "last",
                            range.records().last()));
                }
                if (result != null) {
                    result.ifPresent(found -> record.append("segment", encode.apply(found)));
                }
                all.add(record);
            }
        });
        return all;
    }

    public static <R> Bookmarks<R> decode(List<RawBsonDocument> records, Function<BsonDocument, R> decode) {
        Bookmarks<R> bookmarks = new Bookmarks<>();
        for (RawBsonDocument record : records) {
            Plan<R> plan = bookmarks.plans.computeIfAbsent(
                    Documents.text(record, "share"), share -> new Plan<>(new ArrayList<>(), new ConcurrentHashMap<>()));
            if (Documents.flag(record, "done")) {
                plan.done()
                        .put(
                                plan.ranges().size(),
                                Optional.ofNullable(record.get("segment"))
                                        .map(found -> decode.apply(found.asDocument())));
            }
            BsonDocument stored = record.getDocument("find");
            BsonDocument find = doc();
            // Field by field, which leaves the bytes of the bounds alone.
            stored.keySet().forEach(name -> find.append(name, stored.get(name)));
            plan.ranges()
                    .add(new Range(
                            find,
                            null,
                            null,
                            false,
                            record.containsKey("process")
                                    ? new Range.Records(
                                            Documents.text(record, "process"), Documents.number(record, "last"))
                                    : null));
        }
        return bookmarks;
    }
}
