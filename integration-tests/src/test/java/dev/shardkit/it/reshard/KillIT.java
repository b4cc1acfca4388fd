package dev.shardkit.it.reshard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.MongoException;
import com.mongodb.client.ClientSession;
import dev.shardkit.it.cases.Scratch;
import dev.shardkit.it.cluster.Clusters;
import java.nio.file.Path;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The job's process dies or freezes under live traffic. Writes come back by themselves, and none is lost. */
class KillIT {
    @RegisterExtension
    final Scratch scratch = new Scratch();

    @TempDir
    Path folder;

    private final Subject subject = new Subject(scratch.database(Clusters.threeShards()));
    private final Ledger ledger = Ledger.hashed(subject);

    @AfterEach
    void stopTraffic() {
        ledger.close();
    }

    @Test
    void oneJobIsKilledInEveryPhase() {
        BsonValue source = subject.uuid();
        for (String step : List.of(
                Steps.CREATING, Steps.MID_COPY, Steps.INDEXING, Steps.COMPARING, Steps.HOLDING, Steps.WAITING)) {
            try (Victim job = new Victim(folder, subject, Ledger.RANGED, step)) {
                job.kill();
                job.awaitWatchdogEnded();
            }
            assertThat(subject.uuid()).as("after a kill at %s", step).isEqualTo(source);
        }
        assertThat(subject.status().getBoolean("running").getValue()).isFalse();

        finish();
    }

    @Test
    void aKillBeforeTheRenameIsUndoneByTheWatchdog() {
        BsonValue source = subject.uuid();
        BsonDocument options = subject.options();
        for (String step : List.of(Steps.STOPPING_MIGRATIONS, Steps.FENCING, Steps.DRAINING, Steps.RENAMING)) {
            try (Victim job = new Victim(folder, subject, Ledger.RANGED, step)) {
                killAndAwaitWatchdog(job);
            }
            assertThat(subject.uuid()).as("after a kill at %s", step).isEqualTo(source);
            assertThat(subject.options()).as("after a kill at %s", step).isEqualTo(options);
        }
        try (Victim job = new Victim(folder, subject, Ledger.RANGED, Steps.DRAINING, Steps.UNDOING)) {
            subject.db().index(Subject.NAME, "{key: {n: 1}, name: 'a reason to undo'}");
            job.runTo(Steps.UNDOING);
            killAndAwaitWatchdog(job);
        }
        assertThat(subject.uuid()).isEqualTo(source);

        finish();
    }

    @Test
    void aKillAfterTheRenameIsFinishedByTheWatchdog() {
        killAfterTheRename(Steps.LATE_WRITES, Ledger.RANGED);
        killAfterTheRename(Steps.LIFTING, Ledger.HASHED);
        killAfterTheRename(Steps.FINISHING, Ledger.COMPOUND);

        ledger.assertResharded(Ledger.COMPOUND);
    }

    @Test
    void aJobThatWakesAfterTheWatchdogHasActedStartsTheCutOverAnew() {
        try (Victim job = new Victim(folder, subject, Ledger.RANGED, Steps.RENAMING)) {
            ledger.assertWritesReturnAfter(() -> {});
            ledger.awaitEveryKindOfWrite();
            subject.assertKey(Ledger.HASHED);

            job.runToEnd().succeeded();
        }

        ledger.assertResharded(Ledger.RANGED);
    }

    @Test
    void theWatchdogAbortsATransactionThatBlocksTheLift() {
        try (Victim job = new Victim(folder, subject, Ledger.RANGED, Steps.DRAINING);
                ClientSession session = subject.db().cluster().client().startSession()) {
            session.startTransaction();
            assertThat(subject.collection().countDocuments(session)).isPositive();

            killAndAwaitWatchdog(job);

            assertThatThrownBy(session::commitTransaction).isInstanceOf(MongoException.class);
        }

        finish();
    }

    @Test
    void whenTheWatchdogDiesTooTheCommandInTheRefusalRecovers() {
        for (String step : List.of(Steps.RENAMING, Steps.LATE_WRITES)) {
            try (Victim job = new Victim(folder, subject, Ledger.RANGED, step)) {
                job.killWithWatchdog();
            }
            Refusal.assertFenceIsUp(subject);

            ledger.assertWritesReturnAfter(() -> subject.run("status").succeeded());
        }

        ledger.assertResharded(Ledger.RANGED);
    }

    /** With a delete behind the fence, which only the watchdog is left to apply. */
    private void killAfterTheRename(String step, String key) {
        try (Victim job = new Victim(folder, subject, key, Steps.RENAMING, step)) {
            ledger.awaitDelete();
            job.runTo(step);
            killAndAwaitWatchdog(job);
        }
        subject.assertKey(key);
        subject.assertNoTrace();
    }

    private void killAndAwaitWatchdog(Victim job) {
        ledger.assertWritesReturnAfter(job::kill);
        job.awaitWatchdogEnded();
    }

    private void finish() {
        subject.start(Ledger.RANGED, "--fence", "validator").succeeded();
        ledger.assertResharded(Ledger.RANGED);
    }
}
