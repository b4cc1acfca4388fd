package dev.shardkit.it.cases;

import dev.shardkit.it.Dump;
import dev.shardkit.it.Raw;
import dev.shardkit.it.cluster.Clusters;
import java.util.Random;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LargeDocumentsIT {
    private static final int LIMIT = 16 << 20;

    @RegisterExtension
    final Scratch scratch = new Scratch();

    @Test
    void theLargestDocumentsSurviveBothRoutes() {
        Db source = scratch.database(Clusters.threeShards());
        source.shard("large", "{_id: 1}");
        int id = 0;
        for (int size : new int[] {100, LIMIT, 14_000_000, 14_000_000, 14_000_000, 100}) {
            source.collection("large").insertOne(ofSize(id++, size));
        }
        Dump original = source.dump();
        Db target = scratch.namesake(source, Clusters.twoShards());

        scratch.backup(source, "--route", "direct").assertRestores(target, original);
        scratch.backup(source, "--route", "mongos").assertRestores(target, original, "--drop", "--route", "direct");
    }

    private static BsonDocument ofSize(int id, int size) {
        BsonDocument document = new BsonDocument("_id", new BsonInt32(id)).append("data", new BsonBinary(new byte[0]));
        byte[] data =
                new byte[size - new Raw(document).document().getByteBuffer().remaining()];
        new Random(id).nextBytes(data);
        return document.append("data", new BsonBinary(data));
    }
}
