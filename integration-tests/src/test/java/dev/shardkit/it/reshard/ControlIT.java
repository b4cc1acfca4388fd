package dev.shardkit.it.reshard;

import static dev.shardkit.it.faults.Setup.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.it.Cli;
import dev.shardkit.it.Dump;
import dev.shardkit.it.Raw;
import dev.shardkit.it.cases.Db;
import dev.shardkit.it.cases.Scratch;
import dev.shardkit.it.cluster.Clusters;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** An operator steers a job with commands from elsewhere. */
class ControlIT {
    private static final String KEY = "{b: 1}";

    @RegisterExtension
    final Scratch scratch = new Scratch();

    @TempDir
    Path folder;

    private final Db db = scratch.database(Clusters.threeShards());

    @SideBySide
    void ofTwoStartsAtOnceOneHoldsUntilTheCutOverAndTheOtherIsRefused() {
        Subject subject = new Subject(db);
        try (Ledger ledger = Ledger.hashed(subject)) {
            var first = subject.startInBackground(KEY, "--hold", "--fence", "validator", "--json");
            var second = subject.startInBackground(KEY, "--hold", "--fence", "validator", "--json");
            eventually().until(() -> first.isDone() || second.isDone());
            var owner = first.isDone() ? second : first;
            (owner == first ? second : first).join().failed(subject.ns());
            subject.awaitPhase("holding", owner);
            ledger.awaitEveryKindOfWrite();
            subject.assertKey(Ledger.HASHED);
            assertThat(subject.status().getBoolean("running").getValue()).isTrue();

            subject.run("cutover").succeeded();

            subject.assertKey(KEY);
            BsonDocument result = Subject.outcome(owner).succeeded().json();
            assertThat(result.getBoolean("changed").getValue()).isTrue();
            assertThat(result.getNumber("documents").longValue()).isPositive();
            assertThat(result.getNumber("refusedMillis").longValue()).isPositive();
            ledger.assertResharded(KEY);
        }
        BsonValue uuid = subject.uuid();
        assertThat(subject.start(KEY, "--json")
                        .succeeded()
                        .json()
                        .getBoolean("changed")
                        .getValue())
                .isFalse();
        assertThat(subject.uuid()).isEqualTo(uuid);
        assertThat(subject.phase()).isEqualTo("none");
    }

    @SideBySide
    void aPausedCopyStandsStillAndMissesNoWrite() {
        Subject subject = new Subject(db);
        try (Ledger ledger = Ledger.hashed(subject)) {
            var job = subject.startInBackground(KEY, "--fence", "validator", "--max-rate", "250kB");
            subject.awaitPhase("copying", job);

            subject.run("pause").succeeded();

            AtomicLong copied = new AtomicLong(-1);
            eventually()
                    .pollInterval(Duration.ofMillis(500))
                    .during(Duration.ofSeconds(2))
                    .until(() -> {
                        long now = subject.status().getNumber("doneBytes").longValue();
                        return copied.getAndSet(now) == now;
                    });
            BsonDocument status = subject.status();
            assertThat(status.getBoolean("paused").getValue()).isTrue();
            assertThat(status.getString("phase").getValue()).isEqualTo("copying");
            assertThat(status.getNumber("totalBytes").longValue()).isGreaterThan(copied.get());

            subject.run("resume").succeeded();

            Subject.outcome(job).succeeded();
            ledger.assertResharded(KEY);
        }
    }

    @SideBySide
    void aPauseJustBeforeTheFenceHoldsBackTheCutOver() {
        Subject subject = Subject.numbered(db, 300);
        List<Raw> expected = subject.dump().documents();
        CompletableFuture<Cli.Result> pause = new CompletableFuture<>();
        Steps steps = new Steps().before(Steps.STOPPING_MIGRATIONS, () -> pause.complete(subject.run("pause")));
        var job = Subject.inBackground(() -> steps.run(subject.request(KEY)));
        Subject.outcome(pause).succeeded();

        subject.run("cutover").failed("paused", "reshard resume");
        eventually().until(() -> steps.phases().stream().anyMatch(List.of(Steps.UNDOING, Steps.DRAINING)::contains));
        assertThat(steps.phases()).doesNotContain(Steps.DRAINING);
        subject.run("resume").succeeded();

        Subject.outcome(job);
        subject.assertResharded(KEY, expected);
    }

    @SideBySide
    void abortingALiveJobOrADeadOneLeavesNoTrace() {
        Subject subject = Subject.numbered(db.withZones(), 300);
        db.zone(Subject.NAME, "{a: NumberLong(0)}", "{a: {$maxKey: 1}}", Db.WEST);
        Dump before = db.dump();
        BsonValue uuid = subject.uuid();

        var job = subject.startInBackground(KEY, "--hold", "--zones", "none");
        subject.awaitPhase("holding", job);
        subject.run("abort").succeeded();

        db.dump().assertSameAs(before);
        subject.assertNoTrace();
        Subject.outcome(job).failed("abort");

        try (Victim dead = new Victim(folder, subject, KEY, Steps.RENAMING)) {
            dead.killWithWatchdog();
        }
        subject.run("abort").succeeded();

        subject.assertResharded(
                Ledger.HASHED, before.collections().get(Subject.NAME).documents());
        assertThat(subject.dump().sharding())
                .isEqualTo(before.collections().get(Subject.NAME).sharding());
        assertThat(subject.uuid()).isEqualTo(uuid);
    }

    @SideBySide
    void commandsOnNoJobSaySo() {
        Subject subject = Subject.numbered(db, 1);

        assertThat(subject.phase()).isEqualTo("none");
        List.of("pause", "resume", "cutover")
                .forEach(command -> subject.run(command).failed(subject.ns()));
        subject.assertNoTrace();
    }

    @SideBySide
    void theBackupTakenFirstAndOneTakenBehindTheFenceBothRestoreTheRealCollection() {
        Subject subject = Subject.numbered(db, 300);
        db.run("{collMod: 'orders', validator: {b: {$gte: 0}}, validationLevel: 'moderate', validationAction: 'warn'}");
        Dump original = db.dump();
        Path first = folder.resolve("first");
        Path fenced = folder.resolve("fenced");

        subject.start(KEY, "--backup-first", first).succeeded().said("drops");
        Dump resharded = db.dump();
        new Steps()
                .before(Steps.DRAINING, () -> {
                    Refusal.assertFenceIsUp(subject);
                    Cli.run("backup", "--uri", subject.uri(), "--include", db.name(), "--repo", fenced)
                            .succeeded();
                })
                .run(subject.request(Ledger.HASHED));

        Db copy = scratch.namesake(db, Clusters.twoShards());
        Cli.run("restore", "--uri", copy.cluster().uri(), "--repo", first).succeeded();
        copy.dump().assertSameAs(original);
        Cli.run("restore", "--uri", copy.cluster().uri(), "--repo", fenced, "--drop")
                .succeeded();
        copy.dump().assertSameAs(resharded);
    }
}
