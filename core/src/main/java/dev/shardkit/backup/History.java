package dev.shardkit.backup;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Query;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;
import org.bson.BsonTimestamp;
import reactor.core.publisher.Mono;

/** Whether the change streams still tell all that has happened since some time, and if not, why. */
final class History {

    /** The log of the config servers goes by their wall clock. */
    private static final Duration CLOCK_SKEW = Duration.ofSeconds(5);

    private History() {}

    /** Its message follows "because". */
    private static final class Broken extends ShardkitException {
        Broken(String why) {
            super(why);
        }
    }

    /** Fails if the deployment's clock has not reached that time. */
    static void requireReached(BsonTimestamp since, BsonTimestamp now) {
        if (since.compareTo(now) > 0) {
            throw new Broken("the deployment's clock is behind the earlier backup, as after a restore of its disks");
        }
    }

    /** Fails if a shard has been removed since then. A stream would go on without its events, and without an error. */
    static Mono<Void> requireAllShards(Cluster cluster, BsonTimestamp since) {
        Instant time =
                Instant.ofEpochSecond(Integer.toUnsignedLong(since.getTime())).minus(CLOCK_SKEW);
        return cluster.sharded()
                ? cluster.servers()
                        .query(Query.find("config", "changelog", doc("what", "removeShard", "time", doc("$gte", time)))
                                .with(doc("limit", 1)))
                        .filter(removals -> !removals.isEmpty())
                        .flatMap(removals -> Mono.error(new Broken("a shard has been removed, and its oplog with it")))
                : Mono.empty();
    }

    static boolean forbidden(Throwable error) {
        return Stream.of(error, error.getCause()).anyMatch(ServerError.is(ServerError.UNAUTHORIZED));
    }

    /** Words to follow "because", if this error means that the changes cannot be known. */
    static Optional<String> why(Throwable error) {
        if (error instanceof Broken) {
            return Optional.of(Words.message(error));
        } else if (forbidden(error)) {
            return Optional.of(
                    "this user may not follow changes, which takes the roles backup, readAnyDatabase and clusterMonitor");
        }
        return Optional.of("the oplog no longer reaches back to the changes that are needed")
                .filter(lost -> ServerError.is(ServerError.HISTORY_LOST, ServerError.CHANGE_STREAM_FATAL)
                        .test(error));
    }
}
