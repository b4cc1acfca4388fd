package dev.shardkit.it.cases;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.it.Cli;
import dev.shardkit.it.cluster.Clusters;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.bson.BsonDocument;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What every command promises: its streams, its JSON and its exit code. */
class CommandLineIT {
    @RegisterExtension
    static final Scratch SHARED = new Scratch();

    private static Db source;
    private static Repo repo;
    private static String id;

    @RegisterExtension
    final Scratch scratch = new Scratch();

    @BeforeAll
    static void backUp() {
        source = SHARED.database(Clusters.twoShards());
        source.shard("orders", "{k: 'hashed'}");
        source.insert("orders", 25, i -> "{_id: %d, k: %1$d}".formatted(i));
        source.insert("line\\break\u001b", "{_id: 1}");
        repo = SHARED.repository();
        id = Repo.id(repo.backup(source, "--json"));
    }

    @Test
    void aReadPreferenceThatNoMemberFitsIsNamed() {
        Db db = scratch.database(Clusters.replicaSet());
        db.insert("c", "{_id: 1}");
        String uri = db.cluster().uri() + "&serverSelectionTimeoutMS=500";

        scratch.repository()
                .run("backup", "--uri", uri, "--include", db.name(), "--read-preference", "secondary")
                .failed("No member", "secondaryPreferred");
    }

    @Test
    void listAndShowDescribeTheBackup() {
        assertThat(repo.run("list").succeeded().out().lines())
                .hasSize(2)
                .last()
                .asString()
                .contains(id, source.name(), " 26 ");
        assertThat(repo.run("show", id.substring(0, 10)).succeeded().out())
                .contains(id, "directly from 2 shards", source.ns("orders"), "{\"k\": \"hashed\"}")
                .doesNotContain("\u001b");
    }

    @Test
    void everyCommandAnswersInJson() {
        Db target = scratch.namesake(source, Clusters.replicaSet());
        BsonDocument listed =
                ok(repo.run("list", "--json")).getArray("backups").get(0).asDocument();
        assertThat(listed.getNumber("documents").intValue()).isEqualTo(26);
        assertThat(listed.getString("route").getValue()).isEqualTo("direct");

        BsonDocument orders =
                ok(repo.run("show", "--json")).getArray("collections").get(1).asDocument();
        assertThat(orders.getDocument("shardKey")).isEqualTo(BsonDocument.parse("{k: 'hashed'}"));
        assertThat(orders.getArray("indexes")).hasSize(2);

        assertThat(ok(repo.restore(target, "--json")).getArray("collections")).hasSize(2);
        assertThat(ok(repo.run("verify", "--json")).getBoolean("compared").getValue())
                .isFalse();
        assertThat(ok(repo.verify(target, "--json")).getBoolean("compared").getValue())
                .isTrue();
        assertThat(ok(Cli.run("completion", "--json")).getString("script").getValue())
                .contains("--shard-key");
    }

    @Test
    void failuresAnswerInJsonToo() {
        Repo absent = scratch.repository();
        for (Cli.Result result : List.of(
                absent.run("list", "--json"),
                absent.run("show", "--json"),
                absent.run("verify", "--json"),
                absent.restore(source, "--json"),
                absent.backup(source, "--include=absent", "--json"))) {
            BsonDocument json = result.failed().json();
            assertThat(json.getBoolean("ok").getValue()).isFalse();
            result.said(json.getString("error")
                    .getValue()
                    .lines()
                    .findFirst()
                    .orElseThrow()
                    .substring(0, 20));
        }
    }

    @Test
    void aDryRunSaysWhatItWouldDoAndWritesNothing() {
        Db target = scratch.namesake(source, Clusters.standalone());
        target.insert("orders", "{_id: 'mine'}");
        Set<String> collections = target.identities();
        BsonDocument writes = writes(target);

        repo.restore(target, "--dry-run").failed("--drop");
        assertThat(repo.restore(target, "--dry-run", "--drop").succeeded().out())
                .containsPattern("orders +replace +25")
                .contains("create", "Nothing was changed");

        assertThat(target.identities()).isEqualTo(collections);
        assertThat(writes(target)).isEqualTo(writes);
    }

    @Test
    void variablesStandInForOptionsAndGiveWayToThem() {
        Repo other = scratch.repository();
        Map<String, String> environment = Map.of(
                "SHARDKIT_URI",
                source.cluster().uri(),
                "SHARDKIT_REPO",
                other.folder().toString());

        Cli.runWith(environment, "backup", "--include", source.name()).succeeded();

        assertThat(Cli.runWith(environment, "verify", "--against").succeeded().out())
                .contains("the deployment equals it");
        assertThat(Cli.runWith(environment, "verify").succeeded().out()).doesNotContain("deployment");
        assertThat(Repo.id(Cli.runWith(environment, "show", "--json", "--repo", repo.folder())))
                .isEqualTo(id);
    }

    @Test
    void wrongUsageExitsWithTwoAndSaysWhy() {
        Cli.run().wrongUsage("subcommand");
        Cli.run("bakcup").wrongUsage("backup");
        Cli.run("list").wrongUsage("--repo", "SHARDKIT_REPO");
        repo.run("backup").wrongUsage("--uri", "SHARDKIT_URI");
        repo.backup(source, "--max-rate", "fast").wrongUsage("50MB");
        repo.backup(source, "--route", "air").wrongUsage("--route");
        repo.backup(source, "--include", "db.").wrongUsage("'db.' is not a name");
        repo.restore(source, "--rename", "a.*=b.c").wrongUsage("as many *");
        repo.restore(source, "--shard-key", "a.b={k: -1}").wrongUsage("is not a shard key");
        repo.run("verify", "--skip-zones").wrongUsage("--against");
        assertThat(repo.run("list", "mongodb://me:hunter2@127.0.0.1")
                        .wrongUsage()
                        .err())
                .doesNotContain("hunter2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"backup", "restore", "list", "show", "verify", "sandbox", "demo", "completion"})
    void everyCommandHasHelp(String command) {
        Cli.Result help = Cli.run(command, "--help").succeeded();
        assertThat(help.out()).contains("shardkit " + command, "--json");
        assertThat(help.err()).isEmpty();
    }

    @Test
    void bashCompletesAnOption() throws IOException, InterruptedException {
        String script = Cli.run("completion").succeeded().out()
                + "\nCOMP_WORDS=(shardkit restore --dr); COMP_LINE='shardkit restore --dr'; COMP_CWORD=2; _complete_shardkit; echo ${COMPREPLY[@]}\n";
        Process bash = new ProcessBuilder("bash")
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        try (var input = bash.getOutputStream()) {
            input.write(script.getBytes(UTF_8));
        }

        assertThat(new String(bash.getInputStream().readAllBytes(), UTF_8)
                        .strip()
                        .split(" "))
                .containsExactlyInAnyOrder("--drop", "--dry-run");
        assertThat(bash.waitFor()).isZero();
    }

    private static BsonDocument ok(Cli.Result result) {
        BsonDocument json = result.succeeded().json();
        assertThat(json.getBoolean("ok").getValue()).isTrue();
        return json;
    }

    /** How often the server has been sent each command that changes something. */
    private static BsonDocument writes(Db db) {
        BsonDocument commands =
                db.run("{serverStatus: 1}").getDocument("metrics").getDocument("commands");
        commands.keySet().retainAll(Set.of("create", "drop", "renameCollection", "collMod", "insert", "delete"));
        return commands;
    }
}
