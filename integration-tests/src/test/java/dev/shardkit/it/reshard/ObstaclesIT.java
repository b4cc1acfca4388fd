package dev.shardkit.it.reshard;

import static com.mongodb.client.model.Filters.eq;
import static com.mongodb.client.model.Updates.set;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoWriteException;
import com.mongodb.client.MongoCollection;
import dev.shardkit.it.Dump;
import dev.shardkit.it.Raw;
import dev.shardkit.it.cases.Db;
import dev.shardkit.it.cases.Scratch;
import dev.shardkit.it.cluster.Clusters;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the job cannot carry over stops it by name, and the source stays as it was. */
class ObstaclesIT {
    private static final String KEY = "{b: 1}";

    @RegisterExtension
    final Scratch scratch = new Scratch();

    private final Db db = scratch.database(Clusters.threeShards());
    private final Subject subject = Subject.numbered(db, 300);
    private final BsonValue source = subject.uuid();

    @ParameterizedTest
    @Execution(ExecutionMode.CONCURRENT)
    @ValueSource(strings = {Steps.CREATING, Steps.WAITING})
    void anArrayInTheNewKeyStopsTheJobUntilItIsMended(String step) {
        String failure = new Steps()
                .before(step, () -> db.insert(Subject.NAME, "{_id: 'culprit', a: 1, b: [1, 2]}"))
                .failure(subject.request(KEY));

        assertThat(failure).contains("culprit", "array");
        assertThat(subject.uuid()).isEqualTo(source);
        subject.collection().updateOne(eq("culprit"), set("b", 1));
        assertRerunSucceeds();
    }

    @ParameterizedTest
    @Execution(ExecutionMode.CONCURRENT)
    @ValueSource(strings = {Steps.CREATING, Steps.WAITING})
    void anIdThatWouldCollideStopsTheJobUntilItIsMended(String step) {
        String failure = new Steps().before(step, this::insertTwins).failure(subject.request(KEY));

        assertThat(failure).contains("culprit");
        assertThat(subject.uuid()).isEqualTo(source);
        assertThat(subject.collection().deleteMany(eq("culprit")).getDeletedCount())
                .isEqualTo(2);
        assertRerunSucceeds();
    }

    @SideBySide
    void changesOfDefinitionAreCarriedOverEvenFromBehindTheFence() {
        db.index(Subject.NAME, "{key: {dropped: 1}, name: 'dropped'}", "{key: {hidden: 1}, name: 'hidden'}");
        List<Raw> indexes = new ArrayList<>();

        new Steps()
                .before(Steps.COMPARING, () -> {
                    db.index(Subject.NAME, "{key: {early: 1}, name: 'early'}");
                    db.run("{dropIndexes: 'orders', index: 'dropped'}");
                    db.run("{collMod: 'orders', index: {name: 'hidden', hidden: true}}");
                })
                .before(Steps.FENCING, () -> db.run("{collMod: 'orders', validator: {b: {$gte: 0}}}"))
                .before(Steps.DRAINING, () -> {
                    db.index(Subject.NAME, "{key: {late: 1}, name: 'late'}");
                    indexes.addAll(subject.dump().indexes());
                })
                .run(subject.request(KEY));

        subject.assertKey(KEY);
        assertThat(subject.options()).isEqualTo(BsonDocument.parse("{validator: {b: {$gte: 0}}}"));
        assertThat(subject.dump().indexes()).containsAll(indexes).hasSize(indexes.size() + 1);
    }

    @SideBySide
    void whatCannotBeAppliedAfterTheRenameIsSavedAndReported() {
        List<Raw> expected = subject.dump().documents();

        String failure = new Steps()
                .before(Steps.RENAMING, () -> {
                    db.index(Subject.NAME, "{key: {late: 1}, name: 'late'}");
                    db.run("{insert: 'orders', documents: [{_id: 'culprit', b: [1]}], bypassDocumentValidation: true}");
                })
                .failure(subject.request(KEY));

        String name = failure.replaceFirst("(?s).* in _shardkit\\.(unapplied\\.\\w+).*", "$1");
        MongoCollection<BsonDocument> saved = new Db(db.cluster(), "_shardkit").collection(name);
        assertThat(saved.find())
                .anyMatch(event -> event.toJson().contains("\"late\""))
                .anyMatch(event -> event.toJson().contains("culprit"));
        saved.drop();
        assertThat(subject.phase()).isEqualTo("swapped");
        subject.run("abort").succeeded();
        subject.assertResharded(KEY, expected);
    }

    @SideBySide
    void aDroppedSourceIsNotBroughtBack() {
        String failure = new Steps()
                .before(Steps.RENAMING, () -> {
                    subject.collection().drop();
                    db.insert(Subject.NAME, "{_id: 'successor'}");
                })
                .failure(subject.request(KEY));

        assertThat(failure).contains("drop");
        subject.run("abort").succeeded();
        subject.assertHolds(List.of(new Raw(BsonDocument.parse("{_id: 'successor'}"))));
        subject.assertNoTrace();
    }

    @SideBySide
    void aRenamedSourceKeepsItsNewName() {
        Dump.Collection before = subject.dump();
        String failure = new Steps()
                .before(
                        Steps.WAITING,
                        () -> db.admin().run("{renameCollection: '%s', to: '%s'}", subject.ns(), db.ns("elsewhere")))
                .failure(subject.request(KEY));

        assertThat(failure).contains("rename");
        subject.run("abort").succeeded();
        assertThat(db.dump().collections()).isEqualTo(Map.of("elsewhere", before));
    }

    @SideBySide
    void theComparisonMendsAShadowThatWasTamperedWith() {
        List<Raw> expected = subject.dump().documents();
        Steps steps = new Steps().before(Steps.COMPARING, this::tamper);

        steps.run(subject.request(KEY));

        assertThat(steps.notices()).anyMatch(notice -> notice.contains("differs") && notice.contains("stray"));
        subject.assertResharded(KEY, expected);
    }

    @SideBySide
    void aShadowThatGoesOnDifferingIsNeverSwappedIn() {
        Steps steps = new Steps().before(Steps.COMPARING, this::tamper).onNotice("differs", this::insertStray);

        assertThat(steps.failure(subject.request(KEY))).contains("still differs");

        assertThat(subject.uuid()).isEqualTo(source);
        assertRerunSucceeds();
    }

    @SideBySide
    void theCutOverComparesAgainAfterAHold() {
        List<Raw> expected = subject.dump().documents();
        var job = subject.startInBackground(KEY, "--hold");
        subject.awaitPhase("holding", job);
        tamper();

        subject.run("cutover").succeeded();

        Subject.outcome(job).succeeded().said("differs");
        subject.assertResharded(KEY, expected);
    }

    /** A changed type, a lost document and a stray one. */
    private void tamper() {
        db.run(
                "{update: '%s', updates: [{q: {b: 1}, u: {$set: {a: NumberLong(1)}}}], bypassDocumentValidation: true}",
                subject.shadow());
        assertThat(db.collection(subject.shadow()).deleteOne(eq("b", 150)).getDeletedCount())
                .isOne();
        insertStray();
    }

    private void insertStray() {
        db.run(
                "{insert: '%s', documents: [{_id: 'stray %s', b: 299}], bypassDocumentValidation: true}",
                subject.shadow(), System.nanoTime());
    }

    /** Two shards of the source accept them, since their old keys hash far apart. */
    private void insertTwins() {
        db.insert(Subject.NAME, "{_id: 'culprit', a: 0, b: 5}");
        for (int a = 1; subject.collection().countDocuments(eq("culprit")) < 2; a++) {
            try {
                subject.collection()
                        .insertOne(new BsonDocument("_id", new BsonString("culprit"))
                                .append("a", new BsonInt32(a))
                                .append("b", new BsonInt32(5)));
            } catch (MongoWriteException sameShard) {
                assertThat(sameShard.getCode()).isEqualTo(11000);
            }
        }
    }

    private void assertRerunSucceeds() {
        List<Raw> expected = subject.dump().documents();
        subject.start(KEY, "--fence", "validator").succeeded();
        subject.assertResharded(KEY, expected);
    }
}
