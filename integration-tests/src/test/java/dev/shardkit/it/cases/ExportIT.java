package dev.shardkit.it.cases;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.export.Export;
import dev.shardkit.export.ExportRequest;
import dev.shardkit.export.Format;
import dev.shardkit.it.Cli;
import dev.shardkit.it.Raw;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.faults.Launched;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.Words;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What is exported is what the server gives. */
class ExportIT {
    private static final String HEX = "65a1b2c3d4e5f60718293a4b";
    private static final String LAUNCHER =
            Path.of(System.getProperty("shardkit.root"), "bin", "shardkit").toString();

    @RegisterExtension
    static final Scratch SCRATCH = new Scratch();

    private static Db db;
    private static Repo repo;

    @BeforeAll
    static void backUp() {
        db = SCRATCH.database(Clusters.replicaSet());
        db.insert(
                "values",
                Values.generate(3, 4000).stream().map(value -> doc("v", value)).toList());
        db.insert("values", "{old: BinData(2, 'AQID')}");
        db.insert(
                "ids",
                "{_id: 42.0}",
                "{_id: '42'}",
                "{_id: 43}",
                "{_id: ObjectId('" + HEX + "')}",
                "{_id: 'ann'}",
                "{_id: {a: 1}}");
        RawBsonDocument broken = raw(doc("_id", 1, "text", "x"));
        broken.getBackingArray()[Value.of(broken).get("text").at() + 4] = (byte) 0xff;
        db.insert("broken", List.of(broken, doc("_id", 2)));
        db.create("log", "capped: true, size: 4096");
        db.insert("log", "{_id: 3}", "{_id: 1}", "{_id: 2}");
        db.create("view", "viewOn: 'ids'");
        db.run("{create: 'empty'}");
        repo = SCRATCH.backup(db);
    }

    @Test
    void jsonAndBsonHoldEveryTypeExactly() {
        Set<Raw> stored = found(db, "values");

        assertThat(bson(repo, db.ns("values"))).isEqualTo(stored);
        Cli.Result json = export("values").succeeded();
        assertThat(json.err()).isEmpty();
        // Extended JSON has one NaN of each type.
        Predicate<Raw> comparable = document -> !document.toString().contains("NaN");
        assertThat(json.out()
                        .lines()
                        .map(line -> new Raw(RawBsonDocument.parse(line)))
                        .filter(comparable)
                        .collect(Collectors.toSet()))
                .isEqualTo(stored.stream().filter(comparable).collect(Collectors.toSet()));
        assertThat(json.out().lines()).hasSameSizeAs(stored);
        assertThat(export("log", "--format", "relaxed", "--json").succeeded().out())
                .isEqualTo("{\"_id\":3}\n{\"_id\":1}\n{\"_id\":2}\n");
        assertThat(export("empty").succeeded().out()).isEmpty();
    }

    @Test
    @Tag(Clusters.MAIN_PATH)
    void aTimeSeriesGivesItsMeasurementsOrItsBuckets() {
        Db source = SCRATCH.database(Clusters.replicaSet());
        source.create("series", "timeseries: {timeField: 'at', metaField: 'sensor'}");
        Readings readings = new Readings(Long.getLong("seed", 1));
        IntStream.range(0, Integer.getInteger("sensors", 60))
                .forEach(sensor -> source.insert("series", readings.of(sensor)));
        Repo backup = SCRATCH.backup(source);

        Map<BsonValue, Raw> exported = bson(backup, source.ns("series")).stream()
                .collect(Collectors.toMap(each -> each.document().get("_id"), each -> each));
        found(source, "series")
                .forEach(each ->
                        assertThat(exported.remove(each.document().get("_id"))).isEqualTo(each));
        assertThat(exported.size()).isZero();
        assertThat(bson(backup, source.ns("system.buckets.series")).equals(found(source, "system.buckets.series")))
                .isTrue();
        assertThat(source.collection("system.buckets.series")
                        .countDocuments(BsonDocument.parse("{'control.version': {$gt: 1}}")))
                .isGreaterThan(10);
        assertThat(backup.run("export", source.ns("series"), "--id", 10_000)
                        .succeeded()
                        .out()
                        .lines())
                .hasSize(1);

        source.run(
                "{update: 'system.buckets.series', updates: [{q: {}, u: {$set: {'control.version': 9}}}], bypassDocumentValidation: true}");
        SCRATCH.backup(source)
                .run("export", source.ns("series"))
                .failed("its version is 9", source.ns("system.buckets.series"));
    }

    @Test
    void anIdIsFoundHoweverItIsTyped() {
        assertThat(byId("43")).containsExactly("{\"_id\":43}");
        assertThat(byId("ann")).containsExactly("{\"_id\":\"ann\"}");
        assertThat(byId("\"42\"")).containsExactly("{\"_id\":\"42\"}");
        assertThat(byId("{a: 1.0}")).containsExactly("{\"_id\":{\"a\":1}}");
        assertThat(byId(HEX)).containsExactly("{\"_id\":{\"$oid\":\"" + HEX + "\"}}");
        assertThat(byId("42")).containsExactlyInAnyOrder("{\"_id\":42.0}", "{\"_id\":\"42\"}");
        export("ids", "--id", 42).said("2 documents match");
        assertThat(export("ids", "--id", -44)
                        .failed("no document with _id -44 or \"-44\"")
                        .out())
                .isEmpty();
    }

    @Test
    void whatCannotBeExportedIsExplained() {
        export("view").failed("is a view", db.ns("ids"));
        assertThat(export("IDS", "--json")
                        .failed("has no collection", "It holds " + db.ns("ids"))
                        .json()
                        .getBoolean("ok")
                        .getValue())
                .isFalse();
        repo.run("export", "19990101", db.ns("ids")).failed("has no backup");
        repo.run("export", "latest", db.ns("ids")).succeeded();
        repo.run("export", "latest").wrongUsage("db.collection");
        repo.run("export", db.ns("ids"), db.ns("log")).wrongUsage("BACKUP");
        repo.run("export", "latest", db.ns("ids"), db.ns("log")).wrongUsage();
        export("ids", "--format", "bson", "--json").wrongUsage("not both");

        assertThat(export("broken", "--json")
                        .failed("_id 1", "not UTF-8", "--format bson")
                        .out()
                        .lines())
                .hasSize(2);
        export("broken", "--format", "relaxed").succeeded().said("not UTF-8");
        assertThat(bson(repo, db.ns("broken"))).isEqualTo(found(db, "broken"));
    }

    @Test
    void aDamagedFileFailsAndNothingInTheRepositoryChanges() throws IOException {
        Repo copy = SCRATCH.backup(db);
        Path file = copy.segments().get("ids").get(0);
        byte[] bytes = Files.readAllBytes(file);
        bytes[bytes.length / 2] ^= 1;
        Files.write(file, bytes);
        Map<Path, Object> before = modified(copy);

        assertThat(copy.run("export", db.ns("ids"))
                        .failed(file.toString(), "damaged")
                        .out())
                .isEmpty();
        copy.run("export", db.ns("log")).succeeded();

        assertThat(modified(copy)).isEqualTo(before);
    }

    @Test
    void aClosedPipeIsQuietAndAFullDiskFails() {
        String export = "%s export %s --repo %s"
                .formatted(Words.forShell(LAUNCHER), db.ns("values"), Words.forShell(repo.folder()));

        Cli.Result head = Launched.shell("{ " + export + "; echo $? >&2; } | head -n 1");
        assertThat(head.out().lines()).hasSize(1);
        assertThat(head.err()).isEqualTo("141\n");
        if (Files.exists(Path.of("/dev/full"))) {
            Launched.shell(export + " > /dev/full").failed("Cannot write the export", "incomplete");
        }
        Launched.shell("SHARDKIT_JAVA_OPTS=-Dshardkit.stdout.terminal=true " + export + " --format bson")
                .wrongUsage("terminal");
    }

    private static Map<Path, Object> modified(Repo repo) throws IOException {
        return repo.paths().stream()
                .filter(path -> !path.endsWith("locks"))
                .collect(Collectors.toMap(path -> path, path -> path.toFile().lastModified()));
    }

    private static Cli.Result export(String collection, Object... options) {
        return repo.run("export", db.ns(collection), List.of(options));
    }

    private static List<String> byId(String id) {
        return export("ids", "--id", id, "--format", "relaxed")
                .succeeded()
                .out()
                .lines()
                .toList();
    }

    private static Set<Raw> found(Db db, String collection) {
        return db.collection(collection)
                .find(RawBsonDocument.class)
                .map(Raw::new)
                .into(new HashSet<>());
    }

    private static Set<Raw> bson(Repo repo, String name) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ExportRequest request = ExportRequest.of(repo.folder().toString(), Namespace.parse(name))
                .withFormat(Format.BSON);
        long count = Export.run(request, out, JobListener.SILENT).block().documents();
        Set<Raw> documents = Raw.split(out.toByteArray()).stream().map(Raw::new).collect(Collectors.toSet());
        assertThat(documents.size()).isEqualTo(count);
        return documents;
    }
}
