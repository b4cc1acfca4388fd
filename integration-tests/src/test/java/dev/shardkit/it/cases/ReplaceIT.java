package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.model.Filters;
import dev.shardkit.it.Dump;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.cluster.TestCluster;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Restoring onto a target that already has the names. */
class ReplaceIT {
    private static final List<String> KINDS = List.of("plain", "zoned", "capped", "series", "zonedSeries", "view");

    @RegisterExtension
    final Scratch scratch = new Scratch();

    @Test
    void anExistingCollectionIsRefusedWithoutDrop() {
        Db db = scratch.database(Clusters.replicaSet());
        db.insert("taken", "{_id: 1}");
        db.insert("free", "{_id: 1}");
        Repo repo = scratch.backup(db);
        db.run("{drop: 'free'}");
        Set<String> before = db.identities();

        repo.restore(db).failed("already has " + db.ns("taken"), "--drop");

        assertThat(db.identities()).isEqualTo(before);
    }

    @Test
    void aViewOrTimeSeriesThatTheTargetsViewsRuleOutCostsItNothing() {
        Db source = scratch.database(Clusters.standalone());
        source.create("view", "viewOn: 'top', pipeline: []");
        source.create("series", "timeseries: {timeField: 't'}");
        Repo repo = scratch.backup(source);
        Db target = scratch.namesake(source, Clusters.replicaSet());
        target.insert("view", "{_id: 1}");
        target.insert("series", "{_id: 1}");
        target.create("top", "viewOn: 'other', pipeline: [{$unionWith: 'view'}]");
        target.create("french", "viewOn: 'series', pipeline: [], collation: {locale: 'fr'}");
        Set<String> before = target.identities();

        repo.restore(target, "--drop", "--include", source.ns("view")).failed("circle", target.ns("top"));
        repo.restore(target, "--drop", "--include", source.ns("series")).failed("collations", target.ns("french"));

        assertThat(target.identities()).isEqualTo(before);
    }

    @Test
    void anOldViewDoesNotStandInTheWayOfTheTimeSeriesUnderIt() {
        Db source = scratch.database(Clusters.standalone());
        source.create("series", "timeseries: {timeField: 't'}");
        source.create("top", "viewOn: 'series', pipeline: []");
        Db target = scratch.namesake(source, Clusters.replicaSet());
        target.insert("series", "{_id: 1}");
        target.create("top", "viewOn: 'series', pipeline: [], collation: {locale: 'fr'}");

        scratch.backup(source).assertRestores(target, source.dump(), "--drop");
    }

    @Test
    void aDatabaseThatDiffersOnlyInCaseIsRefusedByADryRun() {
        for (var cluster : List.of(Clusters.replicaSet(), Clusters.twoShards())) {
            Db db = scratch.database(cluster);
            db.insert("c", "{_id: 1}");

            scratch.backup(db)
                    .restore(
                            db,
                            "--dry-run",
                            "--rename",
                            db.name() + "=" + db.name().toUpperCase(Locale.ROOT))
                    .failed("letter case");
        }
    }

    @Test
    void zoneRangesWaitingOnTheTargetAreNotRemovedWithoutDrop() {
        Db source = scratch.database(Clusters.standalone());
        source.insert("c", "{_id: 1}");
        Repo repo = scratch.backup(source);
        Db target = scratch.namesake(source, Clusters.twoShards()).withZones();
        target.insert("other", "{_id: 1}");
        target.zone("c", "{k: 0}", "{k: 50}", Db.EAST);

        repo.restore(target).failed("zone ranges", target.ns("c"), "--drop");

        repo.restore(target, "--drop").succeeded();
    }

    @Test
    void aDatabaseInTheUriIsNotMistakenForASelection() {
        Db db = scratch.database(Clusters.standalone());
        db.insert("c", "{_id: 1}");
        Repo repo = scratch.backup(db);
        Set<String> before = db.identities();
        String uri = db.cluster().uri().replaceFirst("(//[^/]*)/?", "$1/elsewhere");

        repo.run("restore", "--uri", uri, "--drop").failed("selects nothing", db.ns("c"));

        assertThat(db.identities()).isEqualTo(before);
        repo.run("restore", "--uri", uri, "--drop", "--include", "*").succeeded();
    }

    @Test
    void everyKindReplacesEveryKind() {
        Db source = scratch.database(Clusters.twoShards()).withZones();
        Db target = scratch.namesake(source, Clusters.threeShards()).withZones();
        for (String kind : KINDS) {
            // Whether it is sharded matters to what is replaced, and little to what replaces it.
            for (String old :
                    kind.equals("zoned") || kind.equals("zonedSeries") ? List.of("zoned", "zonedSeries") : KINDS) {
                if (!kind.equals("capped") || old.equals("zoned")) {
                    create(source, kind + " over " + old, kind, 1);
                    create(target, kind + " over " + old, old, 2);
                }
            }
        }

        scratch.backup(source).assertRestores(target, source.dump(), "--drop");

        var tags = new Db(target.cluster(), "config").collection("tags");
        assertThat(tags.countDocuments(Filters.regex("ns", "^" + target.name() + "\\.")))
                .as("zone ranges, of which the replaced collections must leave none")
                .isEqualTo(4);
    }

    @Test
    void dropLeavesOtherCollectionsAlone() {
        Db db = scratch.database(Clusters.replicaSet());
        db.insert("old", "{_id: 1}");
        Repo repo = scratch.backup(db);
        db.insert("new", "{_id: 2}");
        Dump expected = db.dump();
        db.insert("old", "{_id: 3}");

        repo.restore(db, "--drop").succeeded();

        db.dump().assertSameAs(expected);
    }

    @Test
    @Tag(Clusters.MAIN_PATH)
    void collectionsInAdminAreBackedUpAndReplaced() {
        Db source = new Db(Clusters.threeShards(), "admin");
        String name = scratch.database(source.cluster()).name();
        source.insert(name, "{_id: 1, a: 1}", "{_id: 2, a: 2}");
        source.index(name, "{key: {a: 1}, name: 'a', unique: true}");
        Dump original = Dump.of(source.cluster().client(), "admin", name::equals);
        Repo repo = scratch.repository();
        repo.run("backup", "--uri", source.cluster().uri(), "--include", source.ns(name))
                .succeeded();

        for (TestCluster cluster : List.of(Clusters.twoShards(), Clusters.standalone())) {
            Db target = new Db(cluster, "admin");
            repo.restore(target).succeeded();
            target.insert(name, "{_id: 3}");
            repo.restore(target, "--drop").succeeded();

            Dump.of(cluster.client(), "admin", name::equals).assertSameAs(original);
            repo.verify(target).succeeded();
        }

        source.index(name, "{key: {b: 1}, name: 'cannot be dropped'}");
        repo.restore(source, "--drop").failed(source.ns(name) + " cannot be replaced", "--rename");
        assertThat(source.collection(name).countDocuments()).isEqualTo(2);
    }

    private static void create(Db db, String name, String kind, int value) {
        String series = "timeseries: {timeField: 'at', metaField: 'sensor'}";
        switch (kind) {
            case "zoned" -> {
                db.shard(name, "{value: 1}");
                db.zone(name, "{value: " + -value + "}", "{value: 0}", Db.EAST);
            }
            case "zonedSeries" -> {
                // With no time field in the key, the server takes a zone range only beforehand.
                db.zone("system.buckets." + name, "{meta: " + -value + "}", "{meta: 0}", Db.EAST);
                db.shard(name, "{sensor: 1}", series);
            }
            case "capped" -> db.create(name, "capped: true, size: 4096");
            case "series" -> db.create(name, series);
            case "view" -> db.create(name, "viewOn: 'other', pipeline: [{$limit: " + value + "}]");
            default -> {}
        }
        if (!kind.equals("view")) {
            db.insert(name, DataCases.measurement(value, 5));
        }
    }
}
