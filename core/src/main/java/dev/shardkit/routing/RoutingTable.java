package dev.shardkit.routing;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;

import dev.shardkit.bson.Documents;
import dev.shardkit.bson.Value;
import dev.shardkit.cluster.Query;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/** Which shard owns each part of a shard key's space. Neighbouring chunks of one shard are held as one span. */
public final class RoutingTable {
    private final ShardKey key;
    private final List<Span> spans;
    private final Key[] starts;

    /** The keys from {@code min} up to the next span's. */
    public record Span(Key min, String shard) {}

    /** @param chunks in any order, the least starting at {@link ShardKey#min} */
    public RoutingTable(ShardKey key, Collection<Span> chunks) {
        List<Span> merged = new ArrayList<>();
        for (Span chunk :
                chunks.stream().sorted(Comparator.comparing(Span::min)).toList()) {
            if (merged.isEmpty() || !merged.get(merged.size() - 1).shard().equals(chunk.shard())) {
                merged.add(chunk);
            }
        }
        this.key = key;
        this.spans = List.copyOf(merged);
        this.starts = merged.stream().map(Span::min).toArray(Key[]::new);
    }

    /** From documents with {@code min} and {@code shard}, as in {@code config.chunks}. */
    public static RoutingTable ofChunks(ShardKey key, List<RawBsonDocument> chunks) {
        return new RoutingTable(
                key,
                chunks.stream()
                        .map(chunk ->
                                new Span(Key.ofBound(raw(chunk.getDocument("min"))), Documents.text(chunk, "shard")))
                        .toList());
    }

    /** The chunks of one collection, for {@link #ofChunks}. */
    public static Query chunksOf(BsonBinary collection) {
        return Query.find("config", "chunks", doc("uuid", collection))
                .with(doc("projection", doc("_id", 0, "min", 1, "shard", 1)));
    }

    public ShardKey key() {
        return key;
    }

    public List<Span> spans() {
        return spans;
    }

    /** Where the span with this index ends. */
    public Key end(int span) {
        return span + 1 < starts.length ? starts[span + 1] : key.max();
    }

    /** The fields of a {@code find} that gives one {@code _id} from a span, by an index of exactly the key's fields. */
    public BsonDocument firstIn(int span, String index) {
        return doc(
                "hint",
                index,
                "min",
                key.bound(spans.get(span).min()),
                "max",
                key.bound(end(span)),
                "limit",
                1,
                "projection",
                doc("_id", 1));
    }

    /** The owners, starting with that of the least key. */
    public List<String> shards() {
        return spans.stream().map(Span::shard).distinct().toList();
    }

    public String owner(Key point) {
        int found = Arrays.binarySearch(starts, point);
        return spans.get(found >= 0 ? found : -found - 2).shard();
    }

    /** A test for the documents that a router would show from this shard. It serves one thread at a time. */
    public Predicate<Value> ownedBy(String shard) {
        KeyReader reader = new KeyReader(key);
        return document -> {
            Key point = reader.read(document);
            return point != null && owner(point).equals(shard);
        };
    }
}
