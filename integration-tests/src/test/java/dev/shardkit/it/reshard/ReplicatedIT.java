package dev.shardkit.it.reshard;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import dev.shardkit.it.Dump;
import dev.shardkit.it.cases.Scratch;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.SandboxCluster;
import dev.shardkit.it.faults.Logins;
import dev.shardkit.it.faults.Setup;
import dev.shardkit.sandbox.SandboxServer;
import dev.shardkit.sandbox.SandboxSpec;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** On a cluster as in production, with replicated shards and auth, under just the roles that the docs list. */
class ReplicatedIT {
    private static final String[] ROLES = {"backup", "readWriteAnyDatabase", "dbAdminAnyDatabase", "clusterAdmin"};

    private static SandboxCluster cluster;
    private static Logins logins;
    private static String uri;

    @RegisterExtension
    final Scratch scratch = new Scratch();

    @TempDir
    Path folder;

    private final Subject subject = new Subject(scratch.database(cluster), uri);

    @BeforeAll
    static void start() {
        cluster = Clusters.startPrivate(SandboxSpec.sharded(2).withMembers(3).withAuth("root", "root-password"));
        logins = new Logins(cluster);
        uri = logins.create("resharder", ROLES);
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void electionsDuringTheCopyAndBehindTheFenceLoseNothing() {
        try (Ledger ledger = Ledger.hashed(subject)) {
            new Steps()
                    .before(Steps.MID_COPY, () -> stepDown("shard0"))
                    .before(Steps.DRAINING, () -> stepDown("shard1"))
                    .run(subject.request(Ledger.RANGED).withMaxRate(Ledger.SLOW_RATE));

            ledger.assertResharded(Ledger.RANGED);
        }
    }

    @Test
    void theWatchdogLogsInUnseenAndAbortsTheTransactionOfAnotherUser() {
        try (Ledger ledger = Ledger.hashed(subject)) {
            try (Victim job = new Victim(folder, subject, Ledger.RANGED, Steps.LIFTING);
                    ClientSession session = cluster.client().startSession()) {
                assertThat(job.watchdogs())
                        .singleElement()
                        .satisfies(watchdog -> assertThat(
                                        watchdog.info().commandLine().orElseThrow())
                                .doesNotContain(Logins.PASSWORD));
                session.startTransaction();
                assertThat(subject.collection().countDocuments(session)).isPositive();

                ledger.assertWritesReturnAfter(job::kill);

                job.awaitWatchdogEnded();
            }
            ledger.assertResharded(Ledger.RANGED);
        }
    }

    @Test
    void tooFewRolesAreRefusedBeforeAnythingChanges() {
        Subject.numbered(subject.db(), 10);
        Dump before = subject.db().dump();

        new Subject(subject.db(), logins.create("weak", "backup", "readWriteAnyDatabase"))
                .start(Ledger.RANGED)
                .failed("clusterAdmin");

        subject.db().dump().assertSameAs(before);
    }

    private static void stepDown(String shard) {
        SandboxServer primary = Setup.primary(cluster, shard);
        try (MongoClient client = cluster.connect(primary.uri())) {
            Setup.admin(client, "{replSetStepDown: 20, secondaryCatchUpPeriodSecs: 10}");
        }
    }
}
