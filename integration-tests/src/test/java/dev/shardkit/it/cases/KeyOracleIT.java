package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import dev.shardkit.bson.KeyHash;
import dev.shardkit.bson.Order;
import dev.shardkit.bson.Value;
import dev.shardkit.it.Raw;
import dev.shardkit.it.cluster.Clusters;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Orphans are dropped and documents placed by our own hash and order, so both must be exactly the server's. */
@Tag(Clusters.MAIN_PATH)
class KeyOracleIT {
    @RegisterExtension
    final Scratch scratch = new Scratch();

    private final Db db = scratch.database(Clusters.standalone());
    private final List<BsonValue> values = Values.generate(1, 6000);

    @BeforeEach
    void fill() {
        assertThat(values.stream().map(BsonValue::getBsonType).distinct())
                .containsExactlyInAnyOrderElementsOf(EnumSet.complementOf(EnumSet.of(BsonType.END_OF_DOCUMENT)));
        // Wrapped, since an index takes an array apart and refuses undefined.
        db.insert(
                "values",
                values.stream()
                        .map(value -> new BsonDocument("key", new BsonDocument("v", value)))
                        .toList());
    }

    @Test
    void theHashIsTheServers() {
        KeyHash hash = new KeyHash();
        List<RawBsonDocument> hashed = collection()
                .aggregate(List.of(BsonDocument.parse(
                        "{$set: {bare: {$toHashedIndexKey: '$key.v'}, wrapped: {$toHashedIndexKey: '$key'}}}")))
                .into(new ArrayList<>());

        assertThat(hashed)
                .hasSameSizeAs(values)
                .filteredOn(found -> hash.of(key(found).get("v"))
                                != found.getInt64("bare").getValue()
                        || hash.of(key(found)) != found.getInt64("wrapped").getValue())
                .extracting(Raw::new)
                .isEmpty();
    }

    /** An index breaks ties by record, so values are equal exactly if they keep their order when it is turned round. */
    @Test
    void theOrderIsThatOfAnIndex() {
        db.index("values", "{key: {key: 1}, name: 'up'}", "{key: {key: -1}, name: 'down'}");
        List<RawBsonDocument> up = collection().find().hintString("up").into(new ArrayList<>());
        Map<BsonValue, Integer> down = new HashMap<>();
        collection().find().hintString("down").forEach(found -> down.put(found.get("_id"), down.size()));

        List<String> disagreements = new ArrayList<>();
        for (int i = 1; i < up.size(); i++) {
            Value a = key(up.get(i - 1)).get("v");
            Value b = key(up.get(i)).get("v");
            int expected =
                    down.get(up.get(i - 1).get("_id")) < down.get(up.get(i).get("_id")) ? 0 : -1;
            if (Integer.signum(Order.compare(a, b)) != expected || Integer.signum(Order.compare(b, a)) != -expected) {
                disagreements.add(a + (expected == 0 ? " = " : " < ") + b);
            }
        }

        assertThat(up).hasSameSizeAs(values);
        assertThat(disagreements).isEmpty();
    }

    private MongoCollection<RawBsonDocument> collection() {
        return db.collection("values").withDocumentClass(RawBsonDocument.class);
    }

    private static Value key(RawBsonDocument document) {
        return Value.of(document).get("key");
    }
}
