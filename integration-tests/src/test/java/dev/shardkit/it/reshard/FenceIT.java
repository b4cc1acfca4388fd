package dev.shardkit.it.reshard;

import static com.mongodb.client.model.Filters.eq;
import static com.mongodb.client.model.Filters.lt;
import static com.mongodb.client.model.Updates.inc;
import static com.mongodb.client.model.Updates.set;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.MongoException;
import com.mongodb.client.ClientSession;
import com.mongodb.client.model.InsertOneOptions;
import dev.shardkit.it.Raw;
import dev.shardkit.it.cases.Db;
import dev.shardkit.it.cases.Scratch;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.faults.Repeating;
import dev.shardkit.reshard.FenceChoice;
import dev.shardkit.reshard.ReshardResult;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What gets past the fence, or stands in its way, costs an attempt at most and never a write. */
class FenceIT {
    private static final String KEY = "{b: 1}";
    private static final int COUNT = 300;

    @RegisterExtension
    final Scratch scratch = new Scratch();

    private final Db db = scratch.database(Clusters.threeShards());
    private final Subject subject = Subject.numbered(db, COUNT);
    private final List<Raw> expected = new ArrayList<>();

    /** The large document keeps the drain going while further inserts arrive. */
    @SideBySide
    void insertsThatBypassTheFenceUndoTheAttempt() {
        AtomicReference<Repeating> intruder = new AtomicReference<>();
        InsertOneOptions bypass = new InsertOneOptions().bypassDocumentValidation(true);
        Steps steps = new Steps()
                .before(Steps.DRAINING, () -> {
                    Refusal.assertFenceIsUp(subject);
                    subject.collection()
                            .insertOne(new BsonDocument("data", new BsonBinary(new byte[14_000_000])), bypass);
                    intruder.set(new Repeating(() -> subject.collection().insertOne(new BsonDocument(), bypass)));
                })
                .before(Steps.UNDOING, () -> {
                    intruder.get().close();
                    expectWhatItHoldsNow();
                });

        try {
            assertThat(steps.run(subject.request(KEY)).attempts()).isGreaterThan(1);
        } finally {
            Optional.ofNullable(intruder.get()).ifPresent(Repeating::close);
        }

        assertThat(steps.notices()).anyMatch(notice -> notice.contains("got through the fence"));
        assertThat((long) expected.size()).isEqualTo(COUNT + 1 + intruder.get().succeeded());
        subject.assertResharded(KEY, expected);
    }

    @SideBySide
    @Tag(Clusters.MAIN_PATH)
    void writesThatPassTheFenceInTheLastInstantAreAppliedAfterTheRename() {
        new Steps()
                .before(Steps.RENAMING, () -> {
                    db.run("{delete: 'orders', deletes: [{q: {_id: 1}, limit: 1}, {q: {b: {$gte: 250}}, limit: 0}]}");
                    db.run("{insert: 'orders', documents: [{_id: 1, a: -1, b: -1}], bypassDocumentValidation: true}");
                    db.run(
                            "{update: 'orders', updates: [{q: {_id: 2, a: 2}, u: {$inc: {n: 1}}}], bypassDocumentValidation: true}");
                    expectWhatItHoldsNow();
                })
                .before(Steps.LATE_WRITES, () -> Refusal.assertFenceIsUp(subject))
                .run(subject.request(KEY));

        assertThat(expected).hasSize(250);
        subject.assertResharded(KEY, expected);
    }

    @SideBySide
    void theCutOverWaitsForATransactionThatIsLeftOpen() {
        try (ClientSession session = db.cluster().client().startSession()) {
            new Steps()
                    .before(Steps.COPYING, () -> {
                        session.startTransaction();
                        subject.collection().updateMany(session, lt("_id", 10), set("open", true));
                    })
                    .onNotice("Waiting for open transactions", () -> {
                        db.insert(Subject.NAME, "{_id: 'meanwhile', a: 1, b: 1}");
                        session.commitTransaction();
                    })
                    .run(subject.request(KEY).withMaxRate(10_000));
        }

        subject.assertKey(KEY);
        assertThat(subject.collection().countDocuments(eq("open", true))).isEqualTo(10);
        assertThat(subject.collection().countDocuments()).isEqualTo(COUNT + 1);
    }

    @SideBySide
    void aTransactionThatHoldsUpTheFenceOverrunsTheBudgetAndIsAborted() {
        expectWhatItHoldsNow();
        try (ClientSession session = db.cluster().client().startSession()) {
            Steps steps = new Steps().before(Steps.FENCING, () -> {
                session.startTransaction();
                subject.collection().updateMany(session, lt("_id", 10), set("open", true));
            });

            ReshardResult result = steps.run(subject.request(KEY).withCutoverBudget(Duration.ofSeconds(3)));

            assertThat(result.attempts()).isGreaterThan(1);
            assertThat(steps.notices()).anyMatch(notice -> notice.contains("over its budget"));
            assertThatThrownBy(session::commitTransaction).isInstanceOf(MongoException.class);
        }
        subject.assertResharded(KEY, expected);
    }

    @ParameterizedTest
    @Execution(ExecutionMode.CONCURRENT)
    @ValueSource(
            strings = {
                "{delete: 'orders', deletes: [{q: {_id: 1}, limit: 1}]}",
                "{update: 'orders', updates: [{q: {}, u: {$inc: {n: 1}}, multi: true}]}"
            })
    void autoStopsBeforeTheFenceAfterAWriteThatTheValidatorWouldMishandle(String write) {
        Steps steps = new Steps().before(Steps.COMPARING, () -> db.run(write));

        assertThat(steps.failure(subject.request(KEY).withFence(FenceChoice.AUTO)))
                .contains("--fence validator");

        assertThat(steps.phases()).doesNotContain(Steps.FENCING);
        subject.assertKey(Ledger.HASHED);
        subject.start(KEY).failed("--fence validator");
        db.insert(Subject.NAME, "{_id: 'meanwhile', a: 1, b: 1}");
        expectWhatItHoldsNow();
        subject.run("cutover", "--fence", "validator").succeeded();
        subject.assertResharded(KEY, expected);
    }

    @SideBySide
    void autoTakesTheValidatorAfterInsertsAndSingleUpdates() {
        new Steps()
                .before(Steps.COMPARING, () -> {
                    db.insert(Subject.NAME, "{_id: 'new', a: 1, b: 1}");
                    subject.collection().updateOne(eq(1), inc("n", 1));
                    subject.collection().updateOne(eq("a", 2), inc("n", 1));
                    expectWhatItHoldsNow();
                })
                .run(subject.request(KEY).withFence(FenceChoice.AUTO));

        subject.assertResharded(KEY, expected);
    }

    private void expectWhatItHoldsNow() {
        expected.addAll(subject.dump().documents());
    }
}
