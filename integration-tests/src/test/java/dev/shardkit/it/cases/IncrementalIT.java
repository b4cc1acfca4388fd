package dev.shardkit.it.cases;

import static dev.shardkit.bson.Documents.doc;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.bson.Documents;
import dev.shardkit.it.Cli;
import dev.shardkit.it.Dump;
import dev.shardkit.it.Raw;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Incremental backups of a deployment that stands still while each is taken. */
class IncrementalIT {
    @RegisterExtension
    final Scratch scratch = new Scratch();

    private final Db db = scratch.database(Clusters.replicaSet());
    private final Repo repo = scratch.repository();

    @BeforeEach
    void fill() {
        db.insert("rows", 100, id -> "{_id: %d, n: 0}".formatted(id));
    }

    @Test
    void onePerCentOfChangesTakesLittleAndNoChangeTakesNoDocuments() {
        Random random = new Random(1);
        db.insert(
                "bulk",
                Stream.generate(() -> {
                            byte[] noise = new byte[300];
                            random.nextBytes(noise);
                            return doc("n", random.nextInt(100), "noise", new BsonBinary(noise));
                        })
                        .limit(10_000)
                        .toList());
        BsonDocument full = full("holds no backup yet");
        db.run("{update: 'bulk', updates: [{q: {n: 7}, u: {$inc: {n: 100}}, multi: true}]}");

        BsonDocument changed = incremental();
        BsonDocument unchanged = incremental();

        assertThat(changed.get("parent")).isEqualTo(full.get("id"));
        assertThat(Documents.number(changed, "storedBytes"))
                .isLessThan(Documents.number(full, "storedBytes") * 3 / 100);
        assertThat(repo.folder()
                        .resolve("data")
                        .resolve(Documents.text(unchanged, "id"))
                        .toFile()
                        .list())
                .containsExactly("contents");
        repo.verify(db).succeeded();
    }

    @Test
    void eachReasonForAFullBackupIsSaid() throws IOException {
        String first = Documents.text(full("holds no backup yet"), "id");
        incremental("--max-chain", 2);
        incremental("--max-chain", 2);
        full("the chain already has 2 incremental backups", "--max-chain", 2);
        assertThat(incremental("--max-chain", 2).getString("parent").getValue()).isNotEqualTo(first);

        Files.delete(repo.segments().get("rows").get(0));
        full("is not whole");
        repo.verify(db).succeeded();

        full("of another selection", "--exclude", db.ns("other"));
        for (TestCluster cluster : List.of(Clusters.twoShards(), Clusters.standalone())) {
            Db other = scratch.namesake(db, cluster);
            other.insert("rows", "{}");
            repo.backup(other, "--incremental")
                    .succeeded()
                    .said("Taking a full backup, because", other.sharded() ? "another cluster" : "standalone");
        }
    }

    @Test
    void verifyCountsExactlyAndNamesWhatDiffers() {
        String first = Repo.id(repo.backup(db, "--json"));
        db.run("{delete: 'rows', deletes: [{q: {_id: {$lt: 10}}, limit: 0}]}");
        db.run("{update: 'rows', updates: [{q: {_id: 50}, u: {n: 1}}]}");
        incremental();

        assertThat(Documents.number(repo.verify(db, "--json").succeeded().json(), "documents"))
                .isEqualTo(90);
        repo.verify(db, first).failed("_id 0 is missing");
        assertThat(repo.run("export", db.ns("rows")).succeeded().out().lines()).hasSize(90);
        assertThat(repo.run("export", db.ns("rows"), "--id", 50, "--format", "relaxed")
                        .succeeded()
                        .out())
                .isEqualTo("{\"_id\":50,\"n\":1}\n");
        repo.run("export", db.ns("rows"), "--id", 3).failed("no document");
        repo.run("export", first, db.ns("rows"), "--id", 3).succeeded();

        db.insert("rows", "{_id: 3, n: 0}");
        db.run("{update: 'rows', updates: [{q: {_id: 50}, u: {n: 0}}]}");
        repo.verify(db).failed("_id 3 is not in the backup", "_id 50 has changed");
    }

    @Test
    void aMissingFileOfAnyLayerIsNamedAndRestoresNothing() throws IOException {
        repo.backup(db).succeeded();
        db.run("{update: 'rows', updates: [{q: {_id: 50}, u: {n: 1}}]}");
        incremental();
        db.insert("rows", "{_id: 'later'}");
        Set<String> identities = db.identities();
        List<Path> files = repo.segments().get("rows");
        assertThat(files).as("the parent's base, the keys and their documents").hasSize(3);

        for (Path file : files) {
            Path aside = Files.move(file, repo.folder().resolveSibling("aside"));
            repo.run("verify").failed(file.toString());
            repo.restore(db, "--drop").failed(file.toString());
            assertThat(repo.run("export", db.ns("rows")).failed(file.toString()).out())
                    .isEmpty();
            Files.move(aside, file);
        }

        assertThat(db.identities()).isEqualTo(identities);
        repo.run("verify").succeeded();

        // As someone would who takes the parent for just an old backup.
        String parent = files.get(0).getParent().getFileName().toString();
        Files.delete(repo.folder().resolve("backups").resolve(parent));
        PathUtils.deleteDirectory(files.get(0).getParent());
        repo.run("list").failed("needs the files of backup " + parent);
        repo.verify(db, Documents.text(full(""), "id")).succeeded();
    }

    @Test
    @Tag(Clusters.MAIN_PATH)
    void whatNoWriteEventTellsIsFoundAllTheSame() {
        db.create("log", "capped: true, size: 100000, max: 5");
        db.insert("log", 5, id -> "{_id: %d}".formatted(9 - id));
        db.create("series", "timeseries: {timeField: 'at'}");
        db.create("clustered", "clusteredIndex: {key: {_id: 1}, unique: true}");
        List.of("converted", "output", "left", "right", "clustered")
                .forEach(name -> db.insert(name, "{_id: '" + name + "'}"));
        repo.backup(db).succeeded();

        db.run("{convertToCapped: 'converted', size: 4096}");
        db.run("{aggregate: 'rows', pipeline: [{$limit: 3}, {$out: 'output'}], cursor: {}}");
        db.run("{aggregate: 'rows', pipeline: [{$limit: 3}, {$merge: 'clustered'}], cursor: {}}");
        for (String step : List.of("left swap", "right left", "swap right")) {
            db.admin()
                    .run(
                            "{renameCollection: '%s', to: '%s'}",
                            db.ns(step.split(" ", -1)[0]), db.ns(step.split(" ", -1)[1]));
        }
        db.run("{collMod: 'log', cappedMax: 3}");
        db.insert("log", "{_id: 0}");
        db.insert("series", "{at: {$date: 0}}");
        db.insert("system.js", "{_id: 'f', value: 1}");
        incremental();
        db.insert("converted", "{_id: 'after'}");
        db.insert("series", "{at: {$date: 1}}");
        db.insert("system.js", "{_id: 'g', value: 1}");
        incremental();

        Dump source = db.dump();
        db.run("{dropDatabase: 1}");
        repo.assertRestores(db, source);
    }

    @Test
    @Tag(Clusters.SIDE_PATH)
    void idsThatAreEqualOnlyInSomeSenseAreKeptOnce() {
        Db source = scratch.database(Clusters.twoShards());
        source.create("names", "collation: {locale: 'en', strength: 2}");
        source.shard("names", "{k: 1}", "collation: {locale: 'simple'}");
        source.move("names", "{k: 1}", "{k: {$maxKey: 1}}", "shard1");
        source.move("names", "{k: {$minKey: 1}}", "{k: 1}", "shard0");
        source.insert(
                "names",
                "{_id: 'a', k: 0}",
                "{_id: 'A', k: 1}",
                "{_id: 'b', k: 0}",
                "{_id: 1, k: 0}",
                "{_id: 1.0, k: 1}",
                "{_id: 2, k: 0}");
        repo.backup(source).succeeded();

        source.run("{update: 'names', updates: [{q: {k: 0}, u: {$set: {seen: true}}, multi: true}]}");
        source.run("{delete: 'names', deletes: [{q: {k: 0, _id: {$in: ['b', 2]}}, limit: 0}]}");
        source.insert("names", "{_id: 'B', k: 0}", "{_id: NumberDecimal('2.0'), k: 0}");

        assertThat(kind(repo.backup(source, "--incremental", "--json"))).isEqualTo("incremental");
        assertThat(repo.run("export", source.ns("names"))
                        .succeeded()
                        .out()
                        .lines()
                        .map(line -> new Raw(RawBsonDocument.parse(line))))
                .containsExactlyInAnyOrderElementsOf(
                        source.dump().collections().get("names").documents());
    }

    private BsonDocument full(String reason, Object... options) {
        Cli.Result result = repo.backup(db, "--incremental", "--json", List.of(options));
        assertThat(kind(result.said("Taking a full backup, because", reason))).isEqualTo("full");
        return result.json().getDocument("backup");
    }

    private BsonDocument incremental(Object... options) {
        Cli.Result result = repo.backup(db, "--incremental", "--json", List.of(options));
        assertThat(kind(result)).as(result.err()).isEqualTo("incremental");
        return result.json().getDocument("backup");
    }

    private static String kind(Cli.Result backup) {
        return Documents.text(backup.succeeded().json().getDocument("backup"), "kind");
    }
}
