package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import dev.shardkit.it.Dump;
import dev.shardkit.it.cluster.TestCluster;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.Document;

/** A test's own database. Commands are written as in the shell, and formatted with the arguments. */
public record Db(TestCluster cluster, String name) {
    public static final String EAST = "cases-east";
    public static final String WEST = "cases-west";

    boolean sharded() {
        return !cluster.shardNames().isEmpty();
    }

    public MongoCollection<BsonDocument> collection(String collection) {
        return cluster.client().getDatabase(name).getCollection(collection, BsonDocument.class);
    }

    /** The full name of one of its collections. */
    public String ns(String collection) {
        return name + "." + collection;
    }

    @SuppressWarnings("AnnotateFormatMethod")
    public BsonDocument run(String command, Object... arguments) {
        return run(BsonDocument.parse(command.formatted(arguments)));
    }

    public BsonDocument run(BsonDocument command) {
        BsonDocument reply = cluster.client().getDatabase(name).runCommand(command, BsonDocument.class);
        assertThat(reply.get("writeErrors")).isNull();
        return reply;
    }

    public Db admin() {
        return new Db(cluster, "admin");
    }

    public void create(String collection, String options) {
        run("{create: '%s', %s}", collection, options);
    }

    public void index(String collection, String... specs) {
        run("{createIndexes: '%s', indexes: [%s]}", collection, String.join(", ", specs));
    }

    public void insert(String collection, String... documents) {
        insert(collection, Stream.of(documents).map(BsonDocument::parse).toList());
    }

    public void insert(String collection, int count, IntFunction<String> document) {
        insert(collection, IntStream.range(0, count).mapToObj(document).toArray(String[]::new));
    }

    /** As a bare command, so that neither the driver nor the server adds to a document or changes it. */
    public void insert(String collection, List<? extends BsonDocument> documents) {
        run(new BsonDocument("insert", new BsonString(collection))
                .append("documents", new BsonArray(documents))
                .append("ordered", BsonBoolean.FALSE)
                .append("bypassEmptyTsReplacement", BsonBoolean.TRUE));
    }

    public void shard(String collection, String key) {
        shard(collection, key, "unique: false");
    }

    public void shard(String collection, String key, String options) {
        admin().run("{shardCollection: '%s', key: %s, %s}", ns(collection), key, options);
    }

    public void move(String collection, String min, String max, String shard) {
        admin().run("{moveRange: '%s', min: %s, max: %s, toShard: '%s'}", ns(collection), min, max, shard);
    }

    public void zone(String collection, String min, String max, String zone) {
        admin().run("{updateZoneKeyRange: '%s', min: %s, max: %s, zone: '%s'}", ns(collection), min, max, zone);
    }

    /** Gives {@link #EAST} to the first shard and {@link #WEST} to the last. */
    public Db withZones() {
        List<String> shards = cluster.shardNames();
        admin().run("{addShardToZone: '%s', zone: '%s'}", shards.get(0), EAST);
        admin().run("{addShardToZone: '%s', zone: '%s'}", shards.get(shards.size() - 1), WEST);
        return this;
    }

    /** What each shard stores, orphans included. */
    public List<Long> countsByShard(String collection) {
        Map<String, Long> counts = new HashMap<>();
        collection(collection)
                .aggregate(List.of(BsonDocument.parse("{$collStats: {count: {}}}")))
                .forEach(stats -> counts.put(
                        stats.getString("shard").getValue(),
                        stats.getNumber("count").longValue()));
        return cluster.shardNames().stream()
                .map(shard -> counts.getOrDefault(shard, 0L))
                .toList();
    }

    public void assertEvenlySpread(String collection) {
        List<Long> counts = countsByShard(collection);
        double mean = counts.stream().mapToLong(Long::longValue).average().orElseThrow();
        assertThat(counts)
                .as("%s by shard", collection)
                .allMatch(count -> count > 0.75 * mean && count < 1.25 * mean, "within a quarter of the mean");
    }

    public Dump dump() {
        return Dump.of(cluster.client(), name);
    }

    public Set<String> names() {
        return cluster.client().getDatabase(name).listCollectionNames().into(new TreeSet<>());
    }

    /** Changes whenever a collection is made, dropped or replaced, even by an equal one. */
    Set<String> identities() {
        return cluster.client()
                .getDatabase(name)
                .listCollections()
                .map(listed -> listed.getString("name") + " "
                        + listed.get("info", Document.class).toJson())
                .into(new TreeSet<>());
    }
}
