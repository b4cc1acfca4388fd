package dev.shardkit.reshard.plan;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.Shard;
import dev.shardkit.support.Words;
import dev.shardkit.transfer.Size;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import reactor.core.publisher.Mono;

/** The free space of each shard's primary, by shard. The old collection and its copy exist side by side until the swap. */
record Disk(Map<String, Long> free) {
    static final Disk UNKNOWN = new Disk(Map.of());

    /** For the new index, the files that index builds sort in, and writes that arrive meanwhile. */
    private static final double HEADROOM = 1.5;

    /** Only a database that exists on a shard reports its disk, and admin exists on all. */
    static Mono<Disk> read(Cluster cluster, List<Shard> shards) {
        return cluster.servers()
                .run("admin", doc("dbStats", 1))
                .retryWhen(Faults.retry())
                .map(reply -> {
                    Map<String, Long> free = new HashMap<>();
                    reply.getDocument("raw").forEach((address, stats) -> {
                        long total = Documents.number(stats.asDocument(), "fsTotalSize");
                        shards.stream()
                                .filter(shard ->
                                        total > 0 && replicaSet(shard.address()).equals(replicaSet(address)))
                                .forEach(shard -> free.put(
                                        shard.name(), total - Documents.number(stats.asDocument(), "fsUsedSize")));
                    });
                    return new Disk(free);
                });
    }

    /** @param shares the part of the collection that each shard is to get */
    List<String> problems(Size collection, Map<String, Double> shares) {
        List<String> problems = new ArrayList<>();
        shares.forEach((shard, share) -> {
            long needed = (long) (collection.diskBytes() * share * HEADROOM);
            long left = free.getOrDefault(shard, Long.MAX_VALUE);
            if (left < needed) {
                problems.add("Shard " + shard + " has " + Words.size(left)
                        + " of disk free, and its part of the copy needs about " + Words.size(needed)
                        + ". Free some, or add some.");
            }
        });
        return problems;
    }

    private static String replicaSet(String address) {
        return address.split("/", 2)[0];
    }
}
