package dev.shardkit.it.reshard;

import static com.mongodb.client.model.Filters.eq;
import static com.mongodb.client.model.Filters.in;
import static com.mongodb.client.model.Updates.inc;
import static com.mongodb.client.model.Updates.set;
import static dev.shardkit.it.faults.Setup.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import dev.shardkit.it.Raw;
import dev.shardkit.it.cases.DataCases;
import dev.shardkit.it.cases.Db;
import dev.shardkit.it.cases.Scratch;
import dev.shardkit.it.cluster.Clusters;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Hard documents arrive byte for byte, through the copy and through double-writing. Writes are made after the comparison,
 * which could otherwise mend what double-writing got wrong.
 */
class DocumentsIT {
    private static final int LIMIT = 16 << 20;

    @RegisterExtension
    final Scratch scratch = new Scratch();

    private final Db db = scratch.database(Clusters.threeShards());
    private final Subject subject = new Subject(db);

    @SideBySide
    void everyValueSurvivesAsContentAsIdAndAsKey() {
        db.shard(Subject.NAME, "{a: 'hashed'}");
        DataCases.types(db, Subject.NAME);
        insertEveryValue();
        Runnable insertAllAgain = () -> {
            subject.collection().deleteMany(new BsonDocument());
            DataCases.types(db, Subject.NAME);
            insertEveryValue();
        };

        reshard("{b: 1}", () -> {});
        reshard("{b: 'hashed'}", insertAllAgain);
    }

    @SideBySide
    void idsThatOnlyTheCollationFindsEqualAreOneDocument() {
        db.create(Subject.NAME, "collation: {locale: 'en', strength: 1}");
        db.shard(Subject.NAME, "{a: 'hashed'}", "collation: {locale: 'simple'}");
        db.insert(Subject.NAME, 300, i -> "{_id: 'id%d', a: %1$d, b: %1$d}".formatted(i));
        db.insert(Subject.NAME, "{_id: 7, a: 7, b: 7}");

        reshard("{b: 1}", () -> {
            subject.collection().deleteMany(in("_id", "id1", "id2", "id3", 7));
            db.insert(
                    Subject.NAME, "{_id: 'ID1', a: 1, b: 1}", "{_id: 'íd2', a: 299, b: 299}", "{_id: 7.0, a: 7, b: 7}");
            subject.collection().updateOne(eq("ID4"), set("b", 298));
        });
    }

    @SideBySide
    void oneIdOnTwoShardsStaysTwoDocumentsWhereTheNewKeyKeepsThemApart() {
        db.shard(Subject.NAME, "{a: 1}");
        db.move(Subject.NAME, "{a: {$minKey: 1}}", "{a: 150}", "shard0");
        db.move(Subject.NAME, "{a: 150}", "{a: {$maxKey: 1}}", "shard1");
        db.insert(Subject.NAME, 300, i -> "{_id: %d, a: %1$d, b: %1$d}".formatted(i));
        db.insert(Subject.NAME, "{_id: 0, a: 299, b: 299}", "{_id: 1, a: 298, b: 298}");

        reshard("{b: 1}", () -> {
            subject.collection().updateOne(BsonDocument.parse("{_id: 0, a: 0}"), inc("n", 1));
            subject.collection().deleteOne(BsonDocument.parse("{_id: 1, a: 298}"));
            db.insert(Subject.NAME, "{_id: 2, a: 297, b: 297}");
        });
    }

    /** The batch that the step holds back lands after the double-writes have dealt with its documents. */
    @SideBySide
    void aStaleBatchNeverWinsOverADoubleWrite() {
        Subject.numbered(db, 900);
        List<Raw> expected = new ArrayList<>();
        Steps steps = new Steps().before(Steps.MID_COPY, () -> {
            db.run("{delete: 'orders', deletes: [{q: {_id: {$mod: [2, 0]}}, limit: 0}]}");
            db.run("{update: 'orders', updates: [{q: {}, u: {$mul: {b: -1}}, multi: true}]}");
            db.insert(Subject.NAME, "{_id: 'last', a: 1, b: 1}");
            MongoCollection<BsonDocument> shadow = db.collection(subject.shadow());
            eventually().until(() -> shadow.countDocuments(eq("last")) == 1);
            expected.addAll(subject.dump().documents());
        });

        steps.run(subject.request("{b: 1}"));

        steps.assertNothingToMend();
        subject.assertResharded("{b: 1}", expected);
    }

    @SideBySide
    void uniqueValuesMoveBetweenDocuments() {
        db.insert(Subject.NAME, 300, i -> "{_id: %d, b: %1$d}".formatted(i));
        db.index(Subject.NAME, "{key: {b: 1}, name: 'unique', unique: true}");
        List<Raw> indexes = subject.dump().indexes();
        List<Raw> expected = new ArrayList<>();

        new Steps()
                .before(Steps.MID_COPY, this::rotateUniqueValues)
                .before(Steps.INDEXING, this::rotateUniqueValues)
                .before(Steps.COMPARING, this::rotateUniqueValues)
                .before(Steps.FENCING, () -> {
                    rotateUniqueValues();
                    expected.addAll(subject.dump().documents());
                })
                .run(subject.request("{b: 1}").withMaxRate(10_000));

        subject.assertResharded("{b: 1}", expected);
        assertThat(subject.dump().indexes()).isEqualTo(indexes);
    }

    @SideBySide
    void theLargestDocumentsAreCopiedInsertedAndChanged() {
        db.shard(Subject.NAME, "{a: 'hashed'}");
        List.of(ofSize(0, 100), ofSize(1, LIMIT), ofSize(2, 14_000_000)).forEach(subject.collection()::insertOne);

        reshard("{b: 1}", () -> {
            subject.collection().insertOne(ofSize(3, LIMIT));
            subject.collection().updateOne(eq("a", 1), set("b", 9));
            subject.collection().updateOne(eq("a", 2), set("b", -9));
        });
    }

    private void reshard(String key, Runnable writes) {
        List<Raw> expected = new ArrayList<>();
        new Steps()
                .before(Steps.WAITING, () -> {
                    writes.run();
                    expected.addAll(subject.dump().documents());
                })
                .run(subject.request(key));
        subject.assertResharded(key, expected);
    }

    private void insertEveryValue() {
        List<String> values = DataCases.VALUES;
        db.insert(Subject.NAME, values.size(), i -> "{_id: 'key %d', a: %1$d, b: %s}".formatted(i, values.get(i)));
        db.insert(Subject.NAME, values.size(), i -> "{_id: {id: %s}, a: %d, b: %2$d}".formatted(values.get(i), i));
        // The smallest numbers are taken already.
        values.stream()
                .map(value -> BsonDocument.parse("{_id: %s, a: 1, b: 1}".formatted(value)))
                .filter(document -> subject.collection().countDocuments(eq(document.get("_id"))) == 0)
                .forEach(document -> db.insert(Subject.NAME, List.of(document)));
    }

    /** In one transaction, so that the job meets a ring of documents that each want the value of the next. */
    private void rotateUniqueValues() {
        List<Integer> ring = List.of(0, 1, 2, 298, 299);
        try (ClientSession session = db.cluster().client().startSession()) {
            session.withTransaction(() -> {
                BsonValue free = new BsonString("aside");
                for (int id : ring) {
                    free = subject.collection()
                            .findOneAndUpdate(session, eq(id), set("b", free))
                            .get("b");
                }
                return subject.collection().updateOne(session, eq(ring.get(0)), set("b", free));
            });
        }
    }

    private static BsonDocument ofSize(int id, int size) {
        BsonDocument document = BsonDocument.parse("{_id: %d, a: %1$d, b: %1$d, data: BinData(0, '')}".formatted(id));
        byte[] data =
                new byte[size - new Raw(document).document().getByteBuffer().remaining()];
        new Random(id).nextBytes(data);
        return document.append("data", new BsonBinary(data));
    }
}
