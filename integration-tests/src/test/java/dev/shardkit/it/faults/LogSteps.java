package dev.shardkit.it.faults;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.it.Dump;
import dev.shardkit.it.cases.Db;
import dev.shardkit.it.cluster.TestCluster;
import java.util.Random;
import java.util.function.Supplier;
import org.bson.BsonDocument;

/** Writes to a capped collection that is full, and to a time series. */
final class LogSteps implements Lane.Steps {
    static final String DATABASE = "lane_logs";
    static final String BUCKETS = DATABASE + ".system.buckets.series";
    static final int CAPACITY = 150;
    static final int SENSORS = 40;

    private final Db db;
    private final Random random = new Random(2);
    private int written;

    LogSteps(TestCluster cluster) {
        db = new Db(cluster, DATABASE);
        db.create("log", "capped: true, size: 1000000, max: " + CAPACITY);
        db.create("series", "timeseries: {timeField: 'at', metaField: 'sensor'}");
        if (!cluster.shardNames().isEmpty()) {
            db.index("series", "{key: {sensor: 1}, name: 'sensor'}");
            db.shard("series", "{sensor: 1}");
        }
        db.insert("log", CAPACITY, any -> entry());
        db.insert("series", SENSORS, sensor -> reading(sensor, 0));
    }

    @Override
    public void take(int number) {
        int sensor = random.nextInt(SENSORS);
        BsonDocument recent = doc("_id", id(written - 1 - random.nextInt(CAPACITY)));
        switch (number % 10) {
            case 0 -> db.collection("log").updateOne(recent, doc("$inc", doc("seen", 1)));
            case 1 -> db.collection("series").deleteMany(doc("sensor", sensor));
            case 2, 4, 6 -> db.insert("series", reading(sensor, number));
            default -> db.insert("log", entry());
        }
    }

    @Override
    public Supplier<Dump> state() {
        Dump dump = db.dump();
        return () -> dump;
    }

    private String entry() {
        return "{_id: %d, seen: 0, text: '%s'}".formatted(id(written++), "y".repeat(100));
    }

    /** Not in the order of the writes. */
    private static int id(int entry) {
        return entry * 0x9e3779b1;
    }

    /** All in one minute, so that no bucket is closed: that would make an insert two writes. */
    private static String reading(int sensor, int number) {
        return "{at: {$date: %d}, sensor: %d, value: %d}".formatted(1_700_000_040_000L + number, sensor, number);
    }
}
