package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;

import com.mongodb.ReadPreference;
import dev.shardkit.bson.Documents;
import dev.shardkit.cluster.Cluster;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Mono;

/** How far the shards' secondaries are behind. A router does not say, so this is known only where shards can be asked. */
final class SecondaryLag {
    private static final Duration ASKING_A_SHARD = Duration.ofSeconds(3);
    private static final int SECONDARY = 2;

    private SecondaryLag() {}

    static Mono<Duration> worst(Cluster cluster) {
        return cluster.shards()
                .flatMapIterable(Function.identity())
                .filter(shard -> shard.members() > 1)
                .flatMap(shard -> cluster.direct(shard, ReadPreference.primary())
                        .flatMap(servers -> Mono.zip(
                                servers.run("admin", doc("isMaster", 1)),
                                servers.run("admin", doc("replSetGetStatus", 1)),
                                SecondaryLag::worst))
                        .timeout(ASKING_A_SHARD)
                        .onErrorComplete())
                .reduce(0L, Math::max)
                .map(Duration::ofMillis);
    }

    /** Members that are hidden or delayed on purpose are not in the greeting, and do not count. */
    private static long worst(RawBsonDocument hello, RawBsonDocument status) {
        List<String> serving = Stream.of("hosts", "passives")
                .flatMap(field -> Documents.strings(hello, field).stream())
                .toList();
        long newest =
                status.getDocument("optimes").getDateTime("lastAppliedWallTime").getValue();
        return Documents.list(status, "members").stream()
                .filter(member -> Documents.number(member, "state") == SECONDARY
                        && serving.contains(Documents.text(member, "name")))
                .mapToLong(member ->
                        newest - member.getDateTime("lastAppliedWallTime").getValue())
                .max()
                .orElse(0);
    }
}
