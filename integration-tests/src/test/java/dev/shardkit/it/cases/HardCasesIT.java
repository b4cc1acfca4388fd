package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.model.Filters;
import dev.shardkit.it.Dump;
import dev.shardkit.it.cluster.Clusters;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Odd documents, names, views and indexes, from and to every topology. */
class HardCasesIT {
    @RegisterExtension
    static final Scratch SHARED = new Scratch();

    private static Db source;
    private static Dump original;

    @RegisterExtension
    final Scratch scratch = new Scratch();

    @BeforeAll
    static void fill() {
        source = filled(SHARED.database(Clusters.threeShards()));
        original = source.dump();
    }

    @Test
    @Tag(Clusters.MAIN_PATH)
    void goFromShardsToOtherShardsAndReplaceThemselves() {
        Repo repo = scratch.backup(source, "--route", "direct");
        Db target = scratch.namesake(source, Clusters.twoShards());
        repo.assertRestores(target, original);
        assertThat(target.collection("history").countDocuments(Filters.lt("at", new BsonDateTime(0))))
                .as("measurements from before 1970, found by their time")
                .isEqualTo(10);

        Stream.of("types", "capped", "clustered", "system.js").forEach(name -> target.insert(name, "{_id: 'later'}"));
        target.insert("weather", DataCases.measurement(9999, 1));
        target.run("{collMod: 'z view', viewOn: 'types', pipeline: []}");
        repo.assertRestores(target, original, "--drop");
    }

    @Test
    void goThroughMongosToAReplicaSetAndOnToShards() {
        Db replicaSet = scratch.namesake(source, Clusters.replicaSet());
        scratch.backup(source, "--route", "mongos").assertRestores(replicaSet, original);

        Repo second = scratch.backup(replicaSet);
        second.assertRestores(replicaSet, original, "--drop");
        second.assertRestores(scratch.namesake(source, Clusters.twoShards()), original, "--route", "direct");
    }

    @Test
    void goFromAStandaloneServerBackOntoIt() {
        Db standalone = filled(scratch.database(Clusters.standalone()));
        Repo repo = scratch.repository();
        repo.backup(standalone).succeeded().said("A standalone server has no snapshots");

        repo.assertRestores(standalone, standalone.dump(), "--drop");
    }

    private static Db filled(Db db) {
        DataCases.create(db);
        CatalogCases.create(db);
        return db;
    }
}
