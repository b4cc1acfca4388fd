package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import dev.shardkit.it.cluster.Clusters;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Documents that are not where, or not as unique as, one would think. */
class PlacementIT {
    @RegisterExtension
    final Scratch scratch = new Scratch();

    @Test
    @Tag(Clusters.MAIN_PATH)
    void orphansAreNotInTheBackup() {
        Db source = overThreeShards();
        source.insert("c", 300, i -> "{_id: %d, k: %1$d}".formatted(i));
        try (MongoClient shard = source.cluster().connect(source.cluster().shardUri("shard0"))) {
            suspendRangeDeletion(shard, "alwaysOn");
            try {
                source.move("c", "{k: 50}", "{k: 100}", "shard1");
                source.collection("c").deleteOne(BsonDocument.parse("{k: 60}"));
                shard.getDatabase(source.name()).getCollection("c").insertOne(Document.parse("{_id: 'stray', k: 250}"));
                assertThat(source.countsByShard("c")).containsExactly(101L, 149L, 100L);

                Db target = scratch.namesake(source, Clusters.standalone());
                for (String route : List.of("direct", "mongos")) {
                    scratch.backup(source, "--route", route, "--range-size", "1kB")
                            .assertRestores(target, source.dump(), "--drop");
                    assertThat(target.collection("c").countDocuments()).isEqualTo(299);
                }
            } finally {
                suspendRangeDeletion(shard, "off");
            }
        }
    }

    /** Large enough for the hashed index to be asked whether the filter is needed at all. */
    @Test
    @Tag(Clusters.SIDE_PATH)
    void aStrayDocumentInALargeHashedCollectionIsLeftOut() {
        Db source = scratch.database(Clusters.twoShards());
        source.shard("c", "{k: 'hashed'}");
        source.insert("c", 30_000, i -> "{_id: %d, k: %1$d}".formatted(i));
        // One key on both shards, of which only one owns it.
        for (String name : source.cluster().shardNames()) {
            try (MongoClient shard = source.cluster().connect(source.cluster().shardUri(name))) {
                shard.getDatabase(source.name())
                        .getCollection("c")
                        .insertOne(new Document("_id", name).append("k", 42));
            }
        }
        assertThat(source.countsByShard("c").stream().mapToLong(Long::longValue).sum())
                .isEqualTo(30_002);
        Db target = scratch.namesake(source, Clusters.standalone());

        scratch.backup(source, "--route", "direct").assertRestores(target, source.dump());

        assertThat(target.collection("c").countDocuments()).isEqualTo(30_001);
    }

    @Test
    void aShardKeyIndexThatRefusesNewDuplicatesKeepsItsOldOnes() {
        Db source = scratch.database(Clusters.twoShards());
        source.shard("c", "{k: 1}");
        source.insert("c", "{_id: 1, k: 1}", "{_id: 2, k: 1}", "{_id: 3, k: 2}");
        source.run("{collMod: 'c', index: {name: 'k_1', prepareUnique: true}}");

        scratch.backup(source).assertRestores(scratch.namesake(source, Clusters.threeShards()), source.dump());
    }

    @Test
    void oneIdOnTwoShardsIsKeptWhereTheTargetCanHoldBoth() {
        Db source = overThreeShards();
        source.insert("c", 300, i -> "{_id: %d, k: %1$d}".formatted(i));
        // Neighbours by key, which an even layout puts on one shard.
        source.insert("c", "{_id: 'twin', k: 99}", "{_id: 'twin', k: 100}");
        Repo repo = scratch.backup(source);

        repo.assertRestores(scratch.namesake(source, Clusters.twoShards()), source.dump());

        Db replicaSet = scratch.namesake(source, Clusters.replicaSet());
        repo.restore(replicaSet).failed(source.ns("c"), "\"twin\"", "shard0", "shard1");
        assertThat(replicaSet.names()).isEmpty();
    }

    @Test
    void oneIdOnMoreShardsThanTheTargetHasIsNamed() {
        Db source = overThreeShards();
        source.insert("c", 3, i -> "{_id: 'triplet', k: " + i * 100 + "}");
        Repo repo = scratch.backup(source, "--route", "mongos");
        Db two = scratch.namesake(source, Clusters.twoShards());

        repo.restore(two).failed("\"triplet\"", "3 shards or more");

        assertThat(two.names()).isEmpty();
        repo.assertRestores(source, source.dump(), "--drop");
    }

    @Test
    void manyIdsRepeatedUnderAHashedKeyComeBack() {
        Db source = scratch.database(Clusters.twoShards());
        source.shard("c", "{k: 'hashed'}");
        // Each _id is taken once on each shard, and refused after that.
        BsonArray documents = new BsonArray();
        IntStream.range(0, 400)
                .forEach(i -> documents.add(BsonDocument.parse("{_id: %d, k: %d}".formatted(i % 40, i))));
        source.cluster()
                .client()
                .getDatabase(source.name())
                .runCommand(BsonDocument.parse("{insert: 'c', ordered: false}").append("documents", documents));
        assertThat(source.collection("c").countDocuments()).isGreaterThan(70);

        scratch.backup(source).assertRestores(scratch.namesake(source, Clusters.threeShards()), source.dump());
    }

    @Test
    @Tag(Clusters.MAIN_PATH)
    void anUnshardedCollectionIsFoundAwayFromWhereItsDatabaseBegan() {
        Db source = overThreeShards();
        source.insert("c", "{_id: 1, k: 1}");
        if (!Clusters.version().startsWith("7.")) {
            // What moveCollection leaves, without its minutes of waiting.
            source.run("{createUnsplittableCollection: 'moved', dataShard: 'shard2'}");
        }
        source.insert("moved", "{_id: 1}");
        source.insert("follows", "{_id: 2}");
        source.create("view", "viewOn: 'moved', pipeline: []");
        source.admin().run("{movePrimary: '%s', to: 'shard1'}", source.name());

        scratch.backup(source, "--route", "direct")
                .assertRestores(scratch.namesake(source, Clusters.standalone()), source.dump());
    }

    private Db overThreeShards() {
        Db db = scratch.database(Clusters.threeShards());
        db.admin().run("{enableSharding: '%s', primaryShard: 'shard0'}", db.name());
        db.shard("c", "{k: 1}");
        db.move("c", "{k: 100}", "{k: 200}", "shard1");
        db.move("c", "{k: 200}", "{k: {$maxKey: 1}}", "shard2");
        return db;
    }

    private static void suspendRangeDeletion(MongoClient shard, String mode) {
        shard.getDatabase("admin")
                .runCommand(new Document("configureFailPoint", "suspendRangeDeletion").append("mode", mode));
    }
}
