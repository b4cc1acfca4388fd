package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/** Sharded collections with every kind of key. Most start on one shard, so a copy of their layout would not be even. */
final class ShardingCases {
    private static final int COUNT = 2000;

    private ShardingCases() {}

    static void create(Db db) {
        db.withZones();
        hashed(db);
        ranged(db);
        zoned(db);
        timeSeries(db);
        altered(db);
    }

    static void assertWellPlaced(Db db) {
        Stream.of(
                        "hashed",
                        "ranged",
                        "compound",
                        "unique",
                        "zoned",
                        "hashedZoned",
                        "byCluster",
                        "system.buckets.bySensor",
                        "system.buckets.byTime",
                        "system.buckets.bySensorHash")
                .forEach(db::assertEvenlySpread);
        List<String> shards = db.cluster().shardNames();
        assertThat(countOn(db, shards.get(0), "{k: {$lt: 200}}")).isEqualTo(200);
        assertThat(countOn(db, shards.get(shards.size() - 1), "{k: {$gte: 1000, $lt: 1200}}"))
                .isEqualTo(200);
    }

    private static long countOn(Db db, String shard, String filter) {
        try (MongoClient direct = db.cluster().connect(db.cluster().shardUri(shard))) {
            return direct.getDatabase(db.name()).getCollection("zoned").countDocuments(BsonDocument.parse(filter));
        }
    }

    private static void hashed(Db db) {
        db.shard("hashed", "{k: 'hashed'}");
        db.insert("hashed", COUNT, i -> switch (i % 4) {
            case 0 -> "{_id: %d, k: %1$d.75}".formatted(i);
            case 1 -> "{_id: %d, k: NumberDecimal('%1$d.5')}".formatted(i);
            case 2 -> "{_id: %d, k: {a: %1$d.5, b: 'x'}}".formatted(i);
            default -> "{_id: %d, k: 'text %1$d'}".formatted(i);
        });
        addOddKeys(db, "hashed");
        db.index("hashed", "{key: {other: 1}, name: 'other'}");
        db.shard("noDocuments", "{_id: 'hashed'}");
    }

    private static void ranged(Db db) {
        db.index("ranged", "{key: {k: 1, more: -1}, name: 'longer than the key'}");
        db.shard("ranged", "{k: 1}");
        db.move("ranged", "{k: 100}", "{k: 'a'}", "shard1");
        // Shards are evened by bytes, which shows in their counts only if documents are of one size.
        db.insert(
                "ranged",
                COUNT,
                i -> "{_id: %d, k: %s}"
                        .formatted(i, i % 2 == 0 ? i + ", more: 1" : "'t%04d'".formatted(i) + ", m: null"));
        addOddKeys(db, "ranged");

        db.shard("compound", "{'place.region': 1, user: 'hashed'}");
        db.insert("compound", COUNT, i -> "{_id: %d, place: {region: 'r%d'}, user: %1$d}".formatted(i, i % 3));
        db.insert("compound", "{_id: 'no place', user: 1}", "{_id: 'flat', place: 5}", "{_id: 'bare'}");

        db.create("unique", "collation: {locale: 'en', strength: 1}");
        db.shard("unique", "{k: 1, j: 1}", "unique: true, collation: {locale: 'simple'}");
        db.insert("unique", COUNT, i -> "{_id: %d, k: '%s%d', j: 1}".formatted(i, i % 2 == 0 ? "a" : "A", i / 2));

        db.create("byCluster", "clusteredIndex: {key: {_id: 1}, unique: true}");
        db.shard("byCluster", "{_id: 1}");
        db.insert("byCluster", COUNT, i -> "{_id: " + i + "}");
    }

    private static void zoned(Db db) {
        db.zone("zoned", "{k: {$minKey: 1}}", "{k: 200}", Db.EAST);
        db.zone("zoned", "{k: 1000}", "{k: 1200}", Db.WEST);
        db.shard("zoned", "{k: 1}");
        db.insert("zoned", COUNT, i -> "{_id: %d, k: %1$d}".formatted(i));

        db.zone("hashedZoned", "{_id: NumberLong('8000000000000000000')}", "{_id: {$maxKey: 1}}", Db.EAST);
        db.shard("hashedZoned", "{_id: 'hashed'}");
        db.insert("hashedZoned", COUNT, i -> "{_id: " + i + "}");
    }

    private static void timeSeries(Db db) {
        String series = "timeseries: {timeField: 'at', metaField: 'sensor'}";
        db.shard("bySensor", "{'sensor.id': 1, at: 1}", series);
        db.shard("byTime", "{at: 1}", "timeseries: {timeField: 'at'}");
        db.shard("bySensorHash", "{sensor: 'hashed'}", series);
        db.insert("bySensor", 300, i -> DataCases.measurement(i, 50));
        db.insert("byTime", 200, i -> DataCases.measurement(i * 10, 1));
        db.insert("bySensorHash", 600, i -> DataCases.measurement(i, 600));
    }

    /** States that shardCollection alone does not make. */
    private static void altered(Db db) {
        db.shard("refined", "{a: 1}");
        db.zone("refined", "{a: 5}", "{a: {$maxKey: 1}}", Db.WEST);
        db.index("refined", "{key: {a: 1, b: 'hashed'}, name: 'own name'}");
        db.admin().run("{refineCollectionShardKey: '%s', key: {a: 1, b: 'hashed'}}", db.ns("refined"));
        db.zone("refined", "{a: 1}", "{a: 2}", Db.EAST);
        db.insert("refined", 100, i -> "{a: %d, b: %d}".formatted(i % 10, i));

        db.shard("noKeyIndex", "{k: 'hashed'}");
        db.insert("noKeyIndex", 100, i -> "{k: " + i + "}");
        db.run("{dropIndexes: 'noKeyIndex', index: 'k_hashed'}");

        String oddName = "ż/\n" + "n".repeat(210);
        db.shard(oddName, "{_id: 1}", "unique: true");
        db.insert(oddName, 100, i -> "{_id: " + i + "}");
        db.run(
                "{collMod: '%s', validator: {absent: {$exists: true}}, changeStreamPreAndPostImages: {enabled: true}}",
                oddName);
    }

    private static void addOddKeys(Db db, String collection) {
        db.insert(
                collection,
                DataCases.VALUES.size(),
                i -> "{_id: 'odd %d', k: %s}".formatted(i, DataCases.VALUES.get(i)));
        db.insert(collection, "{_id: 'no key'}");
    }
}
