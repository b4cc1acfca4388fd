package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.it.Dump;
import dev.shardkit.it.Raw;
import dev.shardkit.it.cluster.Clusters;
import java.util.List;
import org.bson.BsonDocument;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Restoring under another shard key, or without the zones. */
class NewKeyIT {
    @RegisterExtension
    static final Scratch SHARED = new Scratch();

    private static Db source;
    private static Repo repo;

    @RegisterExtension
    final Scratch scratch = new Scratch();

    private final Db target = scratch.namesake(source, Clusters.threeShards());

    @BeforeAll
    static void fill() {
        source = SHARED.database(Clusters.twoShards());
        source.admin().run("{addShardToZone: 'shard0', zone: 'only-here'}");
        source.shard("zoned", "{_id: 1}");
        source.zone("zoned", "{_id: -9}", "{_id: -1}", "only-here");
        source.create("collated", "collation: {locale: 'fr'}");
        source.create("clustered", "clusteredIndex: {key: {_id: 1}, unique: true}");
        source.create("capped", "capped: true, size: 4096");
        for (String name : List.of("zoned", "plain", "unique", "collated", "clustered")) {
            source.insert(name, 900, i -> "{_id: %d, k: 'k%1$d', sub: {n: %d}, list: [1]}".formatted(i, i % 7));
        }
        source.index("unique", "{key: {k: 1, 'sub.n': 1}, name: 'one each', unique: true}");
        source.index("collated", "{key: {k: 1}, name: 'k_1'}");
        source.create("series", "timeseries: {timeField: 'at', metaField: 'sensor'}");
        source.insert("series", 300, i -> DataCases.measurement(i, 100));
        repo = SHARED.backup(source);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            zoned     | {k: 'hashed'}             | {k: 'hashed'}
            plain     | {'sub.n': 1, k: 1}        | {'sub.n': 1, k: 1}
            plain     | {'sub.n': 1, k: 'hashed'} | {'sub.n': 1, k: 'hashed'}
            plain     | _id                       | {_id: 1}
            unique    | k                         | {k: 1}
            unique    | k: hashed                 | {k: 'hashed'}
            collated  | k                         | {k: 1}
            clustered | _id                       | {_id: 1}
            series    | sensor.id, at             | {'meta.id': 1, 'control.min.at': 1}
            """)
    void spreadsTheSameDocumentsEvenly(String collection, String typed, String stored) {
        List<String> options = keyed(collection, typed);

        repo.restore(target, options).succeeded();

        String name = collection.equals("series") ? "system.buckets.series" : collection;
        Dump.Collection copy = target.dump().collections().get(name);
        Dump.Collection original = source.dump().collections().get(name);
        assertThat(copy.documents()).isEqualTo(original.documents());
        assertThat(copy.indexes()).containsAll(original.indexes());
        assertThat(copy.sharding())
                .singleElement()
                .extracting(entry -> new Raw(entry.document().getDocument("key")))
                .isEqualTo(new Raw(BsonDocument.parse(stored)));
        target.assertEvenlySpread(name);
        repo.verify(target, options).succeeded();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            plain    | list   | has an array in
            plain    | list.x | has an array in
            unique   | sub.n  | its unique index one each
            capped   | _id    | is capped
            series   | value  | only its time field and its meta field
            collated | _id    | collation
            """)
    void refusesAKeyThatCannotWork(String collection, String key, String why) {
        repo.restore(target, keyed(collection, key)).failed(source.ns(collection), why);

        assertThat(target.names()).isEmpty();
    }

    @Test
    void needsShards() {
        repo.restore(scratch.namesake(source, Clusters.replicaSet()), keyed("plain", "k"))
                .failed("needs a sharded cluster");
    }

    @Test
    void zonesThatTheTargetLacksAreNamedWithTheChoices() {
        List<String> zoned = List.of("--include", source.ns("zoned"));
        repo.restore(target, zoned).failed("only-here", "shard2", "addShardToZone", "--skip-zones");
        assertThat(target.names()).isEmpty();

        repo.restore(target, zoned, "--skip-zones").succeeded();

        target.assertEvenlySpread("zoned");
        repo.verify(target, zoned, "--skip-zones").succeeded();
        repo.verify(target, zoned).failed("zone range", "only-here");
    }

    private static List<String> keyed(String collection, String key) {
        return List.of("--include", source.ns(collection), "--shard-key", source.ns(collection) + "=" + key);
    }
}
