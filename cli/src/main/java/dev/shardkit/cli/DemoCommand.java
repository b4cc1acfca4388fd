package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.backup.Backup;
import dev.shardkit.backup.BackupRequest;
import dev.shardkit.cluster.Connection;
import dev.shardkit.repository.Manifest;
import dev.shardkit.reshard.FenceChoice;
import dev.shardkit.reshard.Reshard;
import dev.shardkit.reshard.ReshardRequest;
import dev.shardkit.reshard.ReshardResult;
import dev.shardkit.restore.Restore;
import dev.shardkit.restore.RestoreRequest;
import dev.shardkit.restore.RestoreResult;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.sandbox.Sandbox;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import dev.shardkit.verify.Verify;
import dev.shardkit.verify.VerifyRequest;
import dev.shardkit.verify.VerifyResult;
import java.util.Map;
import picocli.CommandLine.Command;

@Command(
        name = "demo",
        description =
                "Back up, restore and reshard a throw-away cluster under live transactions, and prove each result.")
final class DemoCommand extends JobCommand {
    private static final int SOURCE_SHARDS = 3;
    private static final int TARGET_SHARDS = 2;

    private static final ShardKey NEW_KEY = ShardKey.parse("{branch: 1, _id: 1}");

    @Override
    void run() {
        say("Starting a cluster of " + SOURCE_SHARDS + " shards, and an empty one of " + TARGET_SHARDS + ".");
        try (Sandbox source = SandboxCommand.start(this, SandboxSpec.sharded(SOURCE_SHARDS));
                Sandbox target = SandboxCommand.start(this, SandboxSpec.sharded(TARGET_SHARDS));
                DemoBank bank = new DemoBank(source.uri());
                DemoBank copy = new DemoBank(target.uri())) {
            // Inside the sandbox's folder, so that it goes when the sandbox does.
            String repository = source.folder().resolve("repository").toString();

            say("Opening " + Words.count(DemoBank.ACCOUNTS, "account") + " that hold " + DemoBank.TOTAL + " in all.");
            bank.open();

            say("Backing up while money moves between the shards in transactions.");
            bank.startTransfers();
            long before = bank.transfers();
            Manifest backup =
                    await(listener -> Backup.run(BackupRequest.of(Connection.to(source.uri()), repository), listener));
            long during = bank.transfers() - before;
            bank.stopTransfers();
            say("  " + Render.summary(backup) + ", during " + Words.count(during, "transfer") + ".");

            say("Restoring onto " + TARGET_SHARDS + " shards.");
            RestoreResult restored = await(
                    listener -> Restore.run(RestoreRequest.of(repository, Connection.to(target.uri())), listener));
            Map<String, Long> spread = copy.accountsByShard();
            say("  " + Render.amount(restored.collections().size(), restored.tally()) + "; accounts by shard: " + spread
                    + ".");

            say("Comparing the copy with the backup.");
            VerifyResult proof = await(listener ->
                    Verify.run(VerifyRequest.of(repository).withAgainst(Connection.to(target.uri())), listener));
            long total = copy.total();
            if (total != DemoBank.TOTAL) {
                throw new ShardkitException("The copy holds " + total + " instead of " + DemoBank.TOTAL
                        + ": a transfer was caught half way.");
            }
            say("  The copy equals the backup, and still holds " + total + ": no transfer was caught half way.");

            long duringReshard = reshard(source, bank);
            report(
                    () -> doc(
                            "backup",
                            Render.json(backup),
                            "transfersDuringBackup",
                            during,
                            "targetShards",
                            spread.size(),
                            "documentsCompared",
                            proof.tally().documents(),
                            "total",
                            total,
                            "transfersDuringReshard",
                            duringReshard),
                    () -> console()
                            .result("Every account holds just what its transfers add up to: no write was lost."));
        }
    }

    /** Proves that no write was lost, and gives the number of transfers that went through meanwhile. */
    private long reshard(Sandbox cluster, DemoBank bank) {
        say("Changing the accounts' shard key to " + NEW_KEY + " while money moves again.");
        ReshardRequest request = ReshardRequest.of(Connection.to(cluster.uri()), DemoBank.NAME, NEW_KEY)
                .withFence(FenceChoice.VALIDATOR);
        bank.startTransfers();
        long before = bank.transfers();
        ReshardResult result = await(listener -> Reshard.start(request, listener));
        long during = bank.transfers() - before;
        bank.stopTransfers();
        say("  " + Words.count(during, "transfer") + " meanwhile; writes had to wait for "
                + result.refused().toMillis() + " ms; accounts by shard: " + bank.accountsByShard() + ".");

        long right = bank.rightAccounts();
        if (right != DemoBank.ACCOUNTS || bank.total() != DemoBank.TOTAL) {
            throw new ShardkitException(right + " accounts hold what their transfers add up to, instead of all "
                    + DemoBank.ACCOUNTS + ": a write was lost.");
        }
        return during;
    }

    private void say(String line) {
        if (json()) {
            console().note(line);
        } else {
            console().result(line);
        }
    }
}
