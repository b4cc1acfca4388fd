package dev.shardkit.it.reshard;

import static com.mongodb.client.model.Filters.eq;
import static com.mongodb.client.model.Updates.set;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoDatabase;
import dev.shardkit.it.Cli;
import dev.shardkit.it.Dump;
import dev.shardkit.it.cases.Db;
import dev.shardkit.it.cases.Scratch;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.reshard.FenceChoice;
import java.nio.file.Path;
import java.util.ArrayList;
import org.bson.BsonDocument;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A job is gone on with, or started over, in other circumstances than it began in. */
class RerunIT {
    private static final String KEY = "{b: 1}";

    @RegisterExtension
    final Scratch scratch = new Scratch();

    @TempDir
    Path folder;

    private final Db db = scratch.database(Clusters.threeShards());

    @SideBySide
    void aRerunTakesTheBackupThatTheFirstRunDidNotAskFor() {
        Subject subject = Subject.numbered(db, 100);
        String stopped = new Steps()
                .before(Steps.COMPARING, () -> subject.collection().deleteOne(eq(1)))
                .failure(subject.request(KEY).withFence(FenceChoice.AUTO));
        assertThat(stopped).contains("seen deletes");
        Dump.Collection before = subject.dump();

        subject.start(KEY, "--fence", "validator", "--backup-first", folder).succeeded();

        subject.assertResharded(KEY, before.documents());
        Db copy = scratch.namesake(db, Clusters.twoShards());
        Cli.run("restore", "--uri", copy.cluster().uri(), "--repo", folder).succeeded();
        new Subject(copy).assertResharded("{a: 'hashed'}", before.documents());
    }

    @SideBySide
    void writesMadeUnderAnotherNameMakeTheJobStartOver() {
        Subject subject = Subject.numbered(db, 100);
        Db admin = new Db(db.cluster(), "admin");
        new Steps()
                .before(Steps.COMPARING, () -> subject.collection().deleteOne(eq(1)))
                .failure(subject.request(KEY).withFence(FenceChoice.AUTO));
        admin.run("{renameCollection: '%s', to: '%s'}".formatted(subject.ns(), db.ns("away")));
        db.collection("away").deleteOne(eq(2));
        admin.run("{renameCollection: '%s', to: '%s'}".formatted(db.ns("away"), subject.ns()));
        Dump.Collection before = subject.dump();

        Steps rerun = new Steps();
        rerun.run(subject.request(KEY));

        assertThat(rerun.notices()).anyMatch(notice -> notice.contains("Copying again from the start"));
        rerun.assertNothingToMend();
        subject.assertResharded(KEY, before.documents());
    }

    @SideBySide
    void statusLiftsTheFenceOfAnotherMachineOnceItsLeaseHasRunOut() {
        Subject subject = Subject.numbered(db, 100);
        try (Victim dead = new Victim(folder, subject, KEY, Steps.RENAMING)) {
            dead.killWithWatchdog();
        }
        MongoDatabase jobs = db.cluster().client().getDatabase("_shardkit");
        long moved = jobs.listCollectionNames().into(new ArrayList<>()).stream()
                .mapToLong(name -> jobs.getCollection(name)
                        .updateOne(eq("ns", subject.ns()), set("owner.machine", "elsewhere"))
                        .getModifiedCount())
                .sum();
        assertThat(moved).isOne();
        Refusal.assertFenceIsUp(subject);

        assertThat(subject.status().getBoolean("running").getValue()).isFalse();

        subject.collection().insertOne(BsonDocument.parse("{_id: -1, a: -1, b: -1}"));
        Dump.Collection before = subject.dump();
        subject.start(KEY).succeeded();
        subject.assertResharded(KEY, before.documents());
    }
}
