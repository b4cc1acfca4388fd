package dev.shardkit.it.reshard;

import static com.mongodb.client.model.Filters.eq;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.MongoWriteException;
import com.mongodb.client.MongoClient;
import dev.shardkit.it.Dump;
import dev.shardkit.it.Raw;
import dev.shardkit.it.cases.Db;
import dev.shardkit.it.cases.Scratch;
import dev.shardkit.it.cluster.Clusters;
import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The resharded collection is the old one in all but its key, and lies where it was asked to. */
class DefinitionIT {
    @RegisterExtension
    final Scratch scratch = new Scratch();

    private final Db db = scratch.database(Clusters.threeShards());
    private final Subject subject = new Subject(db);

    @SideBySide
    void indexesOptionsAndTheValidatorAreCarriedOver() {
        db.create(
                Subject.NAME,
                "collation: {locale: 'fr', strength: 2}, storageEngine: {wiredTiger: {configString: 'block_compressor=zlib'}}");
        db.shard(Subject.NAME, "{a: 'hashed'}", "collation: {locale: 'simple'}");
        db.insert(Subject.NAME, 600, i -> "{_id: %d, a: %1$d, b: %1$d, age: 'older than the rule'}".formatted(i));
        db.run("{collMod: 'orders', validator: {$jsonSchema: {properties: {age: {bsonType: 'int'}}}},"
                + " validationLevel: 'moderate', changeStreamPreAndPostImages: {enabled: true}}");
        db.index(
                Subject.NAME,
                "{key: {z: -1.0, a: NumberLong(1)}, name: 'number types', sparse: true}",
                "{key: {c: 1}, name: 'partial', partialFilterExpression: {c: {$gt: NumberLong(5)}}}",
                "{key: {d: 1}, name: 'hidden', hidden: true}",
                "{key: {e: 1}, name: 'ttl', expireAfterSeconds: 86400}",
                "{key: {b: 1}, name: 'the new key, but collated'}",
                "{key: {text: 'text'}, name: 'text', weights: {title: 5}, collation: {locale: 'simple'}}",
                "{key: {at: '2dsphere'}, name: 'sphere', '2dsphereIndexVersion': 2}",
                "{key: {'$**': 1}, name: 'wildcard', wildcardProjection: {z: 1}}");
        Dump.Collection before = subject.dump();
        BsonDocument options = subject.options();

        subject.start("b", "--chunks", 12).succeeded();

        subject.assertResharded("{b: 1}", before.documents());
        assertThat(subject.options()).isEqualTo(options);
        assertThat(subject.dump().indexes())
                .containsAll(before.indexes())
                .hasSize(before.indexes().size() + 1);
        assertThat(subject.chunks()).hasSize(12);
        db.assertEvenlySpread(Subject.NAME);
        assertThatThrownBy(() -> subject.collection().insertOne(BsonDocument.parse("{age: 'new'}")))
                .isInstanceOfSatisfying(
                        MongoWriteException.class,
                        error -> assertThat(Refusal.is(error)).isFalse());
    }

    @SideBySide
    void indexesThatChangeUnderTheirNamesAreCarriedOver() {
        db.insert(Subject.NAME, 300, i -> "{_id: %d, b: %1$d}".formatted(i));
        db.index(
                Subject.NAME,
                "{key: {b: 1}, name: 'b'}",
                "{key: {b: 1, c: 1}, name: 'unique'}",
                "{key: {d: 1}, name: 'hidden'}",
                "{key: {e: 1}, name: 'remade'}");
        List<Raw> indexes = new ArrayList<>();

        new Steps()
                .before(Steps.WAITING, () -> {
                    db.run("{collMod: 'orders', index: {name: 'unique', prepareUnique: true}}");
                    db.run("{collMod: 'orders', index: {name: 'unique', unique: true}}");
                    db.run("{collMod: 'orders', index: {name: 'hidden', hidden: true}}");
                    db.run("{dropIndexes: 'orders', index: 'remade'}");
                    db.index(Subject.NAME, "{key: {f: 1}, name: 'remade'}");
                    indexes.addAll(subject.dump().indexes());
                })
                .run(subject.request("{b: 1}"));

        subject.assertKey("{b: 1}");
        assertThat(subject.dump().indexes()).hasSize(5).isEqualTo(indexes);
    }

    @SideBySide
    void ttlDoesNotRunOnTheShadowButDoesAfterTheSwap() {
        Subject.numbered(db, 300);
        db.index(Subject.NAME, "{key: {at: 1}, name: 'ttl', expireAfterSeconds: 60}");
        Dump.Collection before = subject.dump();

        new Steps()
                .before(
                        Steps.WAITING,
                        () -> assertThat(db.collection(subject.shadow()).listIndexes())
                                .filteredOn(index -> index.getString("name").equals("ttl"))
                                .singleElement()
                                .matches(index -> !index.containsKey("expireAfterSeconds")))
                .run(subject.request("{b: 1}"));

        assertThat(subject.dump().indexes()).containsAll(before.indexes());
    }

    @SideBySide
    void newZonesTakeThePlaceOfTheOld() {
        Subject.numbered(db.withZones(), 900);
        db.zone(Subject.NAME, "{a: NumberLong(0)}", "{a: {$maxKey: 1}}", Db.WEST);
        List<Raw> documents = subject.dump().documents();
        String zones = "[{zone: '%s', min: {b: 0}, max: {b: 100}}, {zone: '%s', min: {b: 100}, max: {b: 200}}]"
                .formatted(Db.WEST, Db.EAST);

        subject.start("{b: 1}", "--zones", zones).succeeded();

        subject.assertResharded("{b: 1}", documents);
        assertThat(subject.config("tags")
                        .find(eq("ns", subject.ns()))
                        .map(range -> range.getString("tag").getValue() + range.get("min") + range.get("max")))
                .containsExactlyInAnyOrder(Db.WEST + "{\"b\": 0}{\"b\": 100}", Db.EAST + "{\"b\": 100}{\"b\": 200}");
        assertThat(countOn("shard2", "{b: {$lt: 100}}")).isEqualTo(100);
        assertThat(countOn("shard0", "{b: {$gte: 100, $lt: 200}}")).isEqualTo(100);
    }

    @SideBySide
    void anEmptyCollectionGetsItsKey() {
        db.shard(Subject.NAME, "{a: 1}");

        subject.start("{b: hashed}").succeeded();

        subject.assertKey("{b: 'hashed'}");
        subject.assertNoTrace();
    }

    private long countOn(String shard, String filter) {
        try (MongoClient direct = db.cluster().connect(db.cluster().shardUri(shard))) {
            return direct.getDatabase(db.name()).getCollection(Subject.NAME).countDocuments(BsonDocument.parse(filter));
        }
    }
}
