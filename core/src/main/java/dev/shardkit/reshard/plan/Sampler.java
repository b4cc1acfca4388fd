package dev.shardkit.reshard.plan;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.bson.Types;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Sharding;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.transfer.Size;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Draws a sample at a cost that does not grow with the collection. */
final class Sampler {
    private static final int DOCUMENTS = 10_000;
    private static final long BYTES = 64L << 20;
    private static final int NEWEST = 200;

    /** A shard that is asked for a twentieth of its documents, or more, reads and sorts them all. */
    private static final int ONE_IN = 21;

    private static final long CHEAP_TO_SCAN = 8L << 20;
    private static final int LEAST_DRAW = 20;
    private static final int MOST_DRAWS = 8;

    /** The random cursor kept meeting the same documents. */
    private static final int UNLUCKY = 28799;

    private static final String SIZE = "_shardkitSize";

    private final Cluster cluster;
    private final Definition definition;
    private final Present present;
    private final BsonDocument projection;

    Sampler(Cluster cluster, Definition definition, Present present, List<ShardKey> keys) {
        this.cluster = cluster;
        this.definition = definition;
        this.present = present;
        this.projection = projection(definition, keys);
    }

    Mono<Sample> draw() {
        Size total = present.total();
        if (total.documents() > 2 * DOCUMENTS || total.bytes() > BYTES) {
            return Mono.zip(some(total), newest(), (some, newest) -> Sample.ofSome(some, newest, total));
        }
        // The running count can be far out after a crash, so it is no bound.
        int limit = 3 * DOCUMENTS;
        return Mono.zip(
                read(query(doc("$limit", limit))),
                newest(),
                (all, newest) -> all.size() < limit ? Sample.ofAll(all, newest) : Sample.ofSome(all, newest, total));
    }

    /** In several small draws, where one large one would make a shard scan. */
    private Mono<List<Sample.Sized>> some(Size total) {
        long wanted = Math.max(LEAST_DRAW, Math.min(DOCUMENTS, BYTES * total.documents() / Math.max(1, total.bytes())));
        long atOnce = present.shards().stream()
                .map(Present.Holding::size)
                .filter(size -> size.bytes() > CHEAP_TO_SCAN)
                .mapToLong(size -> Math.max(LEAST_DRAW, size.documents() / ONE_IN))
                .reduce(wanted, Math::min);
        return Flux.range(0, (int) Math.min(MOST_DRAWS, wanted / atOnce))
                .concatMap(draw -> read(query(doc("$sample", doc("size", atOnce))))
                        .retryWhen(Faults.retry(5, ServerError.is(UNLUCKY))))
                .flatMapIterable(Function.identity())
                .distinct(Sample.Sized::fields)
                .collectList();
    }

    /** Documents are stored in the order of arrival, unless they are clustered by an {@code _id} that is not a time. */
    private Mono<List<Value>> newest() {
        long few = Math.min(
                NEWEST, present.total().documents() / ONE_IN / present.shards().size());
        return read(query(doc("$limit", Math.max(few, Growth.LEAST_NEWEST))).with(doc("hint", doc("$natural", -1))))
                .map(last -> last.stream()
                        .map(Sample.Sized::fields)
                        .filter(fields -> !definition.clustered()
                                || fields.id().type() == Types.OBJECT_ID
                                || fields.id().type() == Types.DATE)
                        .toList());
    }

    private Query query(BsonDocument first) {
        Namespace name = definition.name();
        return Query.aggregate(name.database(), name.collection(), first, doc("$project", projection))
                .with(doc("allowDiskUse", true));
    }

    private Mono<List<Sample.Sized>> read(Query query) {
        return cluster.servers()
                .query(query)
                .map(found -> found.stream()
                        .map(fields -> new Sample.Sized(Value.of(fields), Documents.number(fields, SIZE)))
                        .toList());
    }

    /** The present key's fields too, which tell each document's shard. The server refuses a path inside another. */
    private static BsonDocument projection(Definition definition, List<ShardKey> keys) {
        Set<String> paths = new TreeSet<>(Set.of("_id"));
        Stream.concat(keys.stream(), Stream.ofNullable(definition.sharding()).map(Sharding::key))
                .forEach(key -> paths.addAll(key.paths()));
        BsonDocument projection = doc(SIZE, doc("$bsonSize", "$$ROOT"));
        paths.stream()
                .filter(path -> paths.stream().noneMatch(outer -> path.startsWith(outer + ".")))
                .forEach(path -> projection.append(path, new BsonInt32(1)));
        return projection;
    }
}
