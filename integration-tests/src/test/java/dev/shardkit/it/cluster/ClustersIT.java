package dev.shardkit.it.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.MongoCommandException;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoDatabase;
import java.nio.file.Path;
import java.util.List;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag(Clusters.SIDE_PATH)
class ClustersIT {
    @Test
    void sharedClustersRunTheVersionUnderTestAndHaveFailPoints() {
        for (TestCluster cluster :
                List.of(Clusters.threeShards(), Clusters.twoShards(), Clusters.replicaSet(), Clusters.standalone())) {
            MongoDatabase admin = cluster.client().getDatabase("admin");
            assertThat(admin.runCommand(new Document("buildInfo", 1)).getString("version"))
                    .isEqualTo(System.getProperty("mongodb.version"));

            admin.runCommand(
                    Document.parse(
                            "{configureFailPoint: 'failCommand', mode: {times: 1}, data: {failCommands: ['ping'], errorCode: 2}}"));
            assertThatThrownBy(() -> admin.runCommand(new Document("ping", 1)))
                    .isInstanceOf(MongoCommandException.class)
                    .hasMessageContaining("failCommand");
        }
    }

    @Test
    void aChunkMovesBackAndForthWithoutWaitingForOrphans() {
        TestCluster cluster = Clusters.twoShards();
        MongoDatabase admin = cluster.client().getDatabase("admin");
        try {
            admin.runCommand(Document.parse("{shardCollection: 'clusters_it.moved', key: {_id: 1}}"));
            cluster.client().getDatabase("clusters_it").getCollection("moved").insertOne(new Document("_id", 1));
            for (String shard : List.of("shard0", "shard1", "shard0", "shard1")) {
                admin.runCommand(Document.parse("{moveChunk: 'clusters_it.moved', find: {_id: 1}}")
                        .append("to", shard));
            }
            try (MongoClient shard = cluster.connect(cluster.shardUri("shard1"))) {
                assertThat(shard.getDatabase("clusters_it")
                                .getCollection("moved")
                                .countDocuments())
                        .isOne();
            }
        } finally {
            cluster.client().getDatabase("clusters_it").drop();
        }
    }

    @Test
    void closingASharedClusterLeavesItToTheOtherTests() {
        TestCluster first = Clusters.standalone();
        first.close();

        assertThat(Clusters.standalone()).isSameAs(first);
        assertThat(first.client().listDatabaseNames()).contains("admin");
    }

    @Test
    void testsAreToldWhereTheCheckoutIs() {
        assertThat(Path.of(System.getProperty("shardkit.root"), "core", "pom.xml"))
                .exists();
    }
}
