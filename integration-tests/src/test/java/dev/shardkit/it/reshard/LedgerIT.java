package dev.shardkit.it.reshard;

import dev.shardkit.cluster.Route;
import dev.shardkit.it.cases.Scratch;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.faults.Repeating;
import dev.shardkit.reshard.ReshardRequest;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Under live traffic, from every kind of key to every other, no acknowledged write is lost. */
class LedgerIT {
    @RegisterExtension
    final Scratch scratch = new Scratch();

    private final Subject subject = new Subject(scratch.database(Clusters.threeShards()));

    @Test
    @Tag(Clusters.MAIN_PATH)
    void hashedToRanged() {
        try (Ledger ledger = Ledger.hashed(subject)) {
            reshard(ledger, Ledger.RANGED, Route.DIRECT);

            ledger.assertResharded(Ledger.RANGED);
        }
    }

    @Test
    void unshardedToRangedToHashedToCompound() {
        try (Ledger ledger = new Ledger(subject)) {
            reshard(ledger, Ledger.RANGED, Route.AUTO);
            subject.db().assertEvenlySpread(Subject.NAME);
            reshard(ledger, Ledger.HASHED, Route.MONGOS);
            reshard(ledger, Ledger.COMPOUND, Route.AUTO);

            ledger.assertResharded(Ledger.COMPOUND);
        }
    }

    @Test
    void smallSlicesAreCopiedFromTheShardsWhileChunksMigrate() {
        reshardWhileChunksMigrate(Route.DIRECT);
    }

    @Test
    @Tag(Clusters.LONG)
    void smallSlicesAreCopiedThroughMongosWhileChunksMigrate() {
        reshardWhileChunksMigrate(Route.MONGOS);
    }

    @Test
    @Tag(Clusters.LONG)
    void twentyCutOversInARow() {
        try (Ledger ledger = Ledger.hashed(subject)) {
            for (int round = 0; round < 10; round++) {
                subject.start(Ledger.RANGED, "--fence", "validator").succeeded();
                subject.start(Ledger.HASHED, "--fence", "validator", "--slice-size", "200kB")
                        .succeeded();
            }
            ledger.assertResharded(Ledger.HASHED);
        }
    }

    private void reshardWhileChunksMigrate(Route route) {
        subject.db().shard(Subject.NAME, Ledger.RANGED);
        try (Ledger ledger = new Ledger(subject)) {
            ledger.expectOrphans();
            try (Repeating balancer = new Repeating(this::migrateAtRandom)) {
                balancer.awaitNext();
                Steps steps = new Steps()
                        .before(Steps.MID_COPY, balancer::awaitNext)
                        .before(Steps.COMPARING, balancer::awaitNext)
                        .before(Steps.WAITING, balancer::awaitNext);
                steps.run(slowly(Ledger.HASHED).withRoute(route).withSliceBytes(100_000));
                steps.assertNothingToMend();
            }
            ledger.assertResharded(Ledger.HASHED);
        }
    }

    /** With writes of every kind during the copy, after the comparison and just before the fence. */
    private void reshard(Ledger ledger, String key, Route route) {
        Steps steps = new Steps()
                .before(Steps.MID_COPY, ledger::awaitEveryKindOfWrite)
                .before(Steps.WAITING, ledger::awaitEveryKindOfWrite)
                .before(Steps.FENCING, ledger::awaitEveryKindOfWrite);

        steps.run(slowly(key).withRoute(route));

        steps.assertNothingToMend();
        subject.assertKey(key);
    }

    private ReshardRequest slowly(String key) {
        return subject.request(key).withMaxRate(Ledger.SLOW_RATE);
    }

    /** The server refuses this once the collection has another key, and while the job has stopped migrations. */
    private void migrateAtRandom() {
        Random random = ThreadLocalRandom.current();
        int width = Clerk.KEY_VALUES / 4;
        int min = random.nextInt(4) * width;
        subject.db().move(Subject.NAME, "{b: " + min + "}", "{b: " + (min + width) + "}", "shard" + random.nextInt(3));
    }
}
