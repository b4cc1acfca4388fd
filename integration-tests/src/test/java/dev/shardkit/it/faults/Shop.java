package dev.shardkit.it.faults;

import static dev.shardkit.it.faults.Setup.admin;
import static dev.shardkit.it.faults.Setup.fill;

import com.mongodb.client.MongoClient;
import com.mongodb.client.model.Updates;
import dev.shardkit.it.Dump;
import java.util.Date;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;

/** A database with one of each kind of thing that a restore treats in its own way. */
@SuppressWarnings("JavaUtilDate")
record Shop(MongoClient client) {
    static final String NAME = "shop";

    /** Those that a restore replaces by renaming. */
    static final List<String> RENAMED = List.of("zoned", "hashed", "validated", "expiring");

    private static final int ROWS = 200;

    static Shop open(MongoClient client) {
        admin(client, "{enableSharding: 'shop', primaryShard: 'shard0'}");
        admin(client, "{addShardToZone: 'shard0', zone: 'low'}");
        admin(client, "{addShardToZone: 'shard1', zone: 'high'}");
        admin(client, "{updateZoneKeyRange: 'shop.zoned', min: {_id: {$minKey: 1}}, max: {_id: 100}, zone: 'low'}");
        admin(client, "{updateZoneKeyRange: 'shop.zoned', min: {_id: 100}, max: {_id: {$maxKey: 1}}, zone: 'high'}");
        admin(client, "{shardCollection: 'shop.zoned', key: {_id: 1}}");
        admin(client, "{shardCollection: 'shop.hashed', key: {_id: 'hashed'}}");
        admin(
                client,
                "{shardCollection: 'shop.series', key: {sensor: 1}, timeseries: {timeField: 'at', metaField: 'sensor'}}");
        RENAMED.forEach(name -> fill(client, "shop." + name, ROWS, "stored"));
        Shop shop = new Shop(client);
        shop.run(
                "{collMod: 'validated', validator: {edition: {$ne: 'stored'}}}",
                "{createIndexes: 'expiring', indexes: [{key: {at: 1}, name: 'ttl', expireAfterSeconds: 3600}]}",
                "{collMod: 'series', expireAfterSeconds: 86400}",
                "{insert: 'system.js', documents: [{_id: 'one', value: {$code: 'function () { return 1; }'}}]}",
                "{create: 'view', viewOn: 'zoned', pipeline: [{$project: {noise: 0}}]}");
        shop.measure("stored");
        return shop;
    }

    /** Makes every collection differ from any earlier backup. */
    void change(String edition) {
        RENAMED.forEach(name ->
                Setup.collection(client, "shop." + name).updateMany(new Document(), Updates.set("edition", edition)));
        measure(edition);
        Setup.collection(client, "shop.system.js").insertOne(new Document("_id", edition).append("value", 2));
        run("{collMod: 'view', viewOn: 'zoned', pipeline: [{$match: {edition: '" + edition + "'}}]}");
    }

    Dump dump() {
        return Dump.of(client, NAME, name -> !name.contains("_shardkit"));
    }

    private void measure(String edition) {
        Setup.collection(client, "shop.series")
                .insertMany(IntStream.range(0, 20)
                        .mapToObj(i -> new Document("at", new Date())
                                .append("sensor", edition + i % 4)
                                .append("value", i))
                        .toList());
    }

    private void run(String... commands) {
        Stream.of(commands).forEach(command -> client.getDatabase(NAME).runCommand(Document.parse(command)));
    }
}
