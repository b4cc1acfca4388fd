package dev.shardkit.reshard.plan;

import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Types;
import dev.shardkit.bson.Value;
import dev.shardkit.routing.Key;
import dev.shardkit.routing.KeyReader;
import dev.shardkit.routing.RoutingTable;
import dev.shardkit.routing.ShardKey;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * What a sample says about a key's values. Counts are for the whole collection.
 *
 * @param exact whether every document was read, so that the counts are no estimates
 * @param frequent the values that hold most data, of those that recur
 * @param jumbo how many values hold more than a chunk may, and so make a chunk that can neither split nor move
 * @param missing documents in which a field of the key is absent or null
 * @param arrays documents in which a field of the key is an array, or is inside one
 * @param arrayIds the {@code _id}s of a few of those
 */
public record KeyProfile(
        int sampled,
        boolean exact,
        long cardinality,
        List<Frequent> frequent,
        long jumbo,
        Growth growth,
        long missing,
        long arrays,
        List<Value> arrayIds) {
    private static final int SHOWN = 5;

    /** A value that is drawn less often than this may be a rare one that was lucky. */
    private static final int RECURS = 8;

    /** @param value the key's fields, none of them hashed */
    public record Frequent(RawBsonDocument value, long documents, long bytes, boolean jumbo) {}

    static KeyProfile of(
            ShardKey key, Sample sample, List<Sample.Group> groups, @Nullable RoutingTable now, long chunkBytes) {
        ShardKey plain = key.unhashed();
        KeyReader reader = new KeyReader(plain);
        List<Frequent> frequent = groups.stream()
                .filter(group -> group.drawn() >= (sample.whole() ? 2 : RECURS))
                .sorted(Comparator.comparingDouble(Sample.Group::bytes).reversed())
                .map(group -> new Frequent(
                        plain.bound(requireNonNull(reader.read(group.first()))),
                        Math.round(group.documents()),
                        Math.round(group.bytes()),
                        group.bytes() > chunkBytes))
                .toList();
        List<Sample.Drawn> arrays = sample.drawn().stream()
                .filter(each -> reader.read(each.fields()) == null)
                .toList();
        return new KeyProfile(
                sample.drawn().size(),
                sample.whole(),
                cardinality(groups),
                frequent.stream().limit(SHOWN).toList(),
                frequent.stream().filter(Frequent::jumbo).count(),
                Growth.of(key, sample, now),
                documents(sample.drawn().stream()
                        .filter(each -> lacksField(plain, reader.read(each.fields())))
                        .toList()),
                documents(arrays),
                arrays.stream()
                        .limit(SHOWN)
                        .map(each -> each.fields().id().detach())
                        .toList());
    }

    /** Haas and Stokes's estimator: the more values were drawn only once, the more were never drawn. */
    private static long cardinality(List<Sample.Group> groups) {
        if (groups.isEmpty()) {
            return 0;
        }
        double drawn = groups.stream().mapToInt(Sample.Group::drawn).sum();
        double all = Math.max(
                drawn, groups.stream().mapToDouble(Sample.Group::documents).sum());
        double once =
                (double) groups.stream().filter(group -> group.drawn() == 1).count();
        return Math.round(drawn * groups.size() / (drawn - once + once * drawn / all));
    }

    private static boolean lacksField(ShardKey key, @Nullable Key value) {
        return value != null
                && IntStream.range(0, key.fields().size())
                        .anyMatch(field -> value.value(field).type() == Types.NULL);
    }

    private static long documents(List<Sample.Drawn> drawn) {
        return drawn.isEmpty()
                ? 0
                : Math.max(
                        drawn.size(),
                        Math.round(drawn.stream()
                                .mapToDouble(Sample.Drawn::documents)
                                .sum()));
    }
}
