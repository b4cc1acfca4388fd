package dev.shardkit.it.cases;

import com.mongodb.client.gridfs.GridFSBuckets;
import java.io.ByteArrayInputStream;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonBinaryWriter;
import org.bson.RawBsonDocument;
import org.bson.io.BasicOutputBuffer;

/** Documents, and kinds of collection, that a careless copy changes. */
public final class DataCases {
    /** Every type, with the values that do not survive JSON or a language's own types. */
    public static final List<String> VALUES = List.of(
            "{$minKey: 1}",
            "{$maxKey: 1}",
            "null",
            "true",
            "1",
            "NumberLong(2)",
            "3.0",
            "-0.0",
            "NaN",
            "-Infinity",
            "NumberLong('9223372036854775807')",
            "NumberDecimal('4.500')",
            "NumberDecimal('-1E-6176')",
            "''",
            "'a\\u0000b'",
            "'żółć 😀'",
            "{$symbol: 'symbol'}",
            "{}",
            "{b: 1, a: [2]}",
            "{'a.b': 1}",
            "BinData(0, '')",
            "BinData(2, 'AQID')",
            "BinData(3, 'AAECAwQFBgcICQoLDA0ODw==')",
            "BinData(4, 'AAECAwQFBgcICQoLDA0ODw==')",
            "BinData(128, 'AQID')",
            "ObjectId('0123456789abcdef01234567')",
            "{$date: {$numberLong: '-9223372036854775808'}}",
            "Timestamp(0, 0)",
            "Timestamp(1, 2)",
            "DBPointer('a.b', '0123456789abcdef01234567')",
            "{$code: 'f()'}",
            "{$code: 'g()', $scope: {x: 1}}");

    /** Those that can be neither an {@code _id} nor a shard key. */
    private static final List<String> UNKEYED = List.of("undefined", "/a.*/ims", "[]", "[[1], {a: null}]");

    private DataCases() {}

    static void create(Db db) {
        types(db, "types");
        db.insert("ids", VALUES.size(), i -> "{_id: " + VALUES.get(i) + "}");

        db.insert("validated", "{_id: 1, age: 'older than the rule'}", "{_id: 2, age: 7}");
        db.run("{collMod: 'validated', validator: {$jsonSchema: {properties: {age: {bsonType: 'int'}}}}}");
        db.create("empty", "validator: {a: {$gt: 0}}, validationLevel: 'moderate', validationAction: 'warn'");

        capped(db);
        db.create("clustered", "clusteredIndex: {key: {_id: 1}, unique: true, name: 'own name'}");
        db.insert("clustered", VALUES.size(), i -> "{_id: %s, n: %d}".formatted(VALUES.get(i), i));
        db.index("clustered", "{key: {n: 1}, name: 'n', unique: true}");
        timeSeries(db);

        GridFSBuckets.create(db.cluster().client().getDatabase(db.name()))
                .uploadFromStream("file", new ByteArrayInputStream(new byte[600_000]));
        db.insert("system.js", "{_id: 'twice', value: {$code: 'function (x) { return 2 * x; }'}}");
    }

    /** Every value, odd field names and odd bytes. The {@code _id}s are a string and numbers from -1 up. */
    public static void types(Db db, String collection) {
        List<String> all = Stream.concat(VALUES.stream(), UNKEYED.stream()).toList();
        db.insert(collection, all.size(), i -> "{_id: %d, v: %s, in: [{v: %2$s}]}".formatted(i, all.get(i)));
        db.insert(collection, List.of(oddNames(), oddBytes()));
    }

    static String measurement(int i, int sensors) {
        return "{at: {$date: %d}, sensor: {id: %d}, value: %d.5}"
                .formatted(1_700_000_000_000L + i * 600_000L, i % sensors, i);
    }

    private static void capped(Db db) {
        db.create("capped", "capped: true, size: 100000, max: 300");
        db.insert("capped", 500, i -> "{_id: " + i * 7919 % 1000 + "}");
        db.create("emptyCapped", "capped: true, size: 1000");
        // Lowering a limit removes nothing until the next insert.
        db.create("overCount", "capped: true, size: 100000, max: 100");
        db.insert("overCount", 100, i -> "{_id: " + -i + "}");
        db.run("{collMod: 'overCount', cappedMax: 10}");
        db.create("overSize", "capped: true, size: 100000");
        db.insert("overSize", 100, i -> "{_id: %d, pad: '%s'}".formatted(-i, "x".repeat(200)));
        db.run("{collMod: 'overSize', cappedSize: 4096}");
    }

    private static void timeSeries(Db db) {
        db.create("weather", "timeseries: {timeField: 'at', metaField: 'sensor', granularity: 'minutes'}");
        db.insert("weather", 400, i -> measurement(i, 4));
        db.index(
                "weather",
                "{key: {value: -1, at: 1}, name: 'by value'}",
                "{key: {'sensor.id': 1}, name: 'partial', partialFilterExpression: {value: {$gt: 5}}}");
        db.create(
                "bare",
                "timeseries: {timeField: 'at', metaField: 'sensor', bucketMaxSpanSeconds: 900, bucketRoundingSeconds: 900}, collation: {locale: 'de'}");
        db.insert("bare", 10, i -> measurement(i, 2));
        db.run("{dropIndexes: 'bare', index: '*'}");

        // Its first buckets follow another granularity, and some lie outside what a bucket's _id can date.
        db.create("history", "timeseries: {timeField: 'at'}");
        db.insert("history", 20, i -> "{at: {$date: %d}}".formatted((i - 10) * 500_000_123_456L));
        db.run("{collMod: 'history', timeseries: {granularity: 'hours'}}");
        db.insert("history", 20, i -> measurement(i, 1));
    }

    private static RawBsonDocument oddNames() {
        var buffer = new BasicOutputBuffer();
        try (var writer = new BsonBinaryWriter(buffer)) {
            writer.writeStartDocument();
            writer.writeString("_id", "names");
            List.of("", "twice", "twice", "a.b", "$dollar", "$numberLong", "é\n")
                    .forEach(name -> writer.writeInt32(name, buffer.getPosition()));
            writer.writeEndDocument();
        }
        return new RawBsonDocument(buffer.toByteArray());
    }

    /** A string that is not UTF-8, a NaN with a payload, and regular expression options out of order. */
    private static RawBsonDocument oddBytes() {
        return new RawBsonDocument(HexFormat.of()
                .parseHex("2b000000" + "105f696400ffffffff" + "02730003000000c32800" + "016e00efbeadde0000f87f"
                        + "0b720061007869" + "00" + "00"));
    }
}
