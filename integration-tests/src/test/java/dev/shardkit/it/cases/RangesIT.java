package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.it.Dump;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.TestCluster;
import java.util.List;
import org.bson.BsonDocument;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** However a collection is cut into ranges, they hold each document once. */
class RangesIT {
    private static final String PAD = "x".repeat(100);

    @RegisterExtension
    static final Scratch SHARED = new Scratch();

    private static Db source;
    private static Dump original;

    @RegisterExtension
    final Scratch scratch = new Scratch();

    @BeforeAll
    static void fill() {
        source = SHARED.database(Clusters.threeShards());
        source.shard("hashed", "{_id: 'hashed'}");
        source.create("clustered", "clusteredIndex: {key: {_id: 1}, unique: true}");
        source.create("shardedClustered", "clusteredIndex: {key: {_id: 1}, unique: true}");
        source.shard("shardedClustered", "{_id: 'hashed'}");
        for (String name : List.of("mixed", "hashed", "clustered", "shardedClustered")) {
            source.insert(name, DataCases.VALUES.size(), i -> padded(DataCases.VALUES.get(i)));
            source.insert(name, 900, i -> padded(mixedId(i + 10)));
        }

        String collation = "collation: {locale: 'en', strength: 2, numericOrdering: true}";
        source.create("collated", collation);
        source.create("collatedClustered", "clusteredIndex: {key: {_id: 1}, unique: true}, " + collation);
        source.create("collatedSharded", collation);
        source.shard("collatedSharded", "{k: 'hashed'}", "collation: {locale: 'simple'}");
        for (String name : List.of("collated", "collatedClustered", "collatedSharded")) {
            source.insert(name, 900, i -> "{_id: %s, k: %d, pad: '%s'}".formatted(collatedId(i), i, PAD));
        }

        source.insert("sparse", 6000, i -> padded("" + i));
        source.collection("sparse")
                .deleteMany(BsonDocument.parse(
                        "{$or: [{_id: {$lt: 50}}, {_id: {$gt: 1000, $lt: 5000}}, {_id: {$mod: [3, 0]}}]}"));

        source.shard("series", "{sensor: 'hashed'}", "timeseries: {timeField: 'at', metaField: 'sensor'}");
        source.insert("series", 400, i -> DataCases.measurement(i, 400));
        original = source.dump();
    }

    @ParameterizedTest
    @ValueSource(strings = {"direct", "mongos"})
    @Tag(Clusters.MAIN_PATH)
    void onShards(String route) {
        assertCut(source, "--route", route).assertRestores(scratch.namesake(source, Clusters.standalone()), original);
    }

    @Test
    void withoutShards() {
        Repo whole = scratch.backup(source);
        for (TestCluster cluster : List.of(Clusters.replicaSet(), Clusters.standalone())) {
            Db copy = scratch.namesake(source, cluster);
            whole.restore(copy).succeeded();
            assertCut(copy).assertRestores(copy, original, "--drop");
        }
    }

    @Test
    void aCollectionThatIsSlowToSampleIsReadWhole() {
        Db db = scratch.database(Clusters.standalone());
        db.insert("slow", 900, i -> padded("" + i));
        Repo repo;
        db.admin().run("{configureFailPoint: 'maxTimeAlwaysTimeOut', mode: 'alwaysOn'}");
        try {
            repo = scratch.backup(db, "--range-size", "10kB");
        } finally {
            db.admin().run("{configureFailPoint: 'maxTimeAlwaysTimeOut', mode: 'off'}");
        }

        assertThat(repo.segments().get("slow")).hasSize(1);
        repo.assertRestores(db, db.dump(), "--drop");
    }

    private Repo assertCut(Db db, Object... options) {
        Repo repo = scratch.backup(db, "--range-size", "10kB", List.of(options));
        repo.segments().forEach((name, files) -> assertThat(files).as(name).hasSizeGreaterThan(3));
        return repo;
    }

    private static String padded(String id) {
        return "{_id: %s, pad: '%s'}".formatted(id, PAD);
    }

    private static String mixedId(int i) {
        List<String> forms = List.of(
                "%d",
                "%d.5",
                "NumberDecimal('-%d.10')",
                "'text %d'",
                "{a: %d, b: ['$x']}",
                "{$date: %d}",
                "Timestamp(%d, 1)",
                "ObjectId('%024x')",
                "{$code: '%d'}");
        return forms.get(i % forms.size()).formatted(i);
    }

    /** Their order under the collation is far from that of their bytes. */
    private static String collatedId(int i) {
        return List.of("'a%d'", "'B%d'", "'é%d'", "'Z%d'", "{s: 'C%d'}", "{s: 'b%d'}")
                .get(i % 6)
                .formatted(i);
    }
}
