package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.fill;
import static dev.shardkit.it.faults.Setup.rows;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.model.Filters;
import com.mongodb.client.model.Updates;
import dev.shardkit.it.Cli;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.SandboxCluster;
import dev.shardkit.it.cluster.TestCluster;
import dev.shardkit.sandbox.SandboxSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Servers that must not be used, and what must not be left out in silence. */
class RefusalIT {
    @TempDir
    Path folder;

    @Test
    void aServerOlderThanSevenIsRefusedByName() {
        TestCluster current = Clusters.standalone();
        fill(current.client(), "refusal.rows", 1, "old");
        Cli.run("backup", "--uri", current.uri(), "--repo", folder, "--include", "refusal")
                .succeeded();
        current.client().getDatabase("refusal").drop();

        try (SandboxCluster old = Clusters.startPrivate(SandboxSpec.standalone().withVersion("6.0.16"))) {
            for (List<String> command :
                    List.of(List.of("backup", "--uri"), List.of("restore", "--uri"), List.of("verify", "--against"))) {
                Cli.run(command, old.uri(), "--repo", folder).failed("runs MongoDB 6.0.16", "7.0 or later");
            }
            assertThat(old.client().listDatabaseNames()).doesNotContain("refusal");
        }
        assertThat(new Folder(folder).backups()).hasSize(1);
    }

    @Test
    void aShardsAddressThatLeadsToAnotherClusterIsNotUsed() {
        try (SandboxCluster ours = Clusters.startPrivate(SandboxSpec.sharded(1));
                SandboxCluster theirs = Clusters.startPrivate(SandboxSpec.sharded(1))) {
            fill(ours.client(), "app.rows", 10, "ours");
            fill(theirs.client(), "app.rows", 10, "theirs");
            // The cluster's own servers go on using the members that they know, as they would behind a tunnel.
            Setup.collection(ours.client(), "config.shards")
                    .updateOne(
                            Filters.eq("shard0"),
                            Updates.set(
                                    "host",
                                    "shard0/"
                                            + Setup.members(theirs, "shard0")
                                                    .get(0)
                                                    .address()));
            List<Object> common = List.of("--uri", ours.uri(), "--repo", folder);

            Cli.run("backup", common, "--route", "direct").failed("is not shard shard0 of this cluster");
            Cli.run("backup", common).succeeded().said("Reading through mongos", "is not shard shard0");
            Cli.run("restore", common, "--drop", "--route", "direct").failed("is not shard shard0");

            Folder repository = new Folder(folder);
            assertThat(repository.documents(repository.backups().get(0), "app.rows"))
                    .isEqualTo(rows(ours.client(), "app.rows"));
        }
    }

    /** Community servers can talk to a search process only from 8.0 on. */
    @Test
    void searchIndexesAreLeftOutOnlyOnRequest() throws IOException {
        try (SearchServer search = new SearchServer("indexed");
                SandboxCluster cluster = Clusters.startPrivate(SandboxSpec.replicaSet()
                        .withVersion("8.0.23")
                        .withParameter("searchIndexManagementHostAndPort", search.address())
                        .withParameter("mongotHost", search.address()))) {
            List.of("bare", "indexed", "plain").forEach(name -> fill(cluster.client(), "app." + name, 1, "old"));
            List<Object> backup = List.of("backup", "--uri", cluster.uri(), "--repo", folder);

            Cli.run(backup).failed("search indexes", ": app.indexed.", "--skip-search-indexes");
            assertThat(new Folder(folder).backups()).isEmpty();

            Cli.run(backup, "--exclude", "app.indexed").succeeded();
            Cli.run(backup, "--skip-search-indexes").succeeded().said("Search indexes are left out");
        }
    }
}
