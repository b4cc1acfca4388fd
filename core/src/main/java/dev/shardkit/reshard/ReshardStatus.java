package dev.shardkit.reshard;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.routing.ShardKey;
import java.time.Duration;
import java.util.Locale;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * What the cluster knows of a collection's resharding.
 *
 * @param key the new key; none if there is no job
 * @param running whether some process is working on it
 * @param error why the job last stopped
 */
public record ReshardStatus(
        Namespace name,
        @Nullable ShardKey key,
        boolean running,
        boolean paused,
        Progress progress,
        @Nullable String error) {
    /**
     * As the job last reported it.
     *
     * @param doneBytes of the present phase
     * @param lag how far the copy is behind the source
     * @param pendingKeys how many changed documents are still to be copied again
     * @param left in the present phase, at its pace so far
     */
    public record Progress(
            Phase phase,
            long doneBytes,
            long totalBytes,
            boolean throttled,
            Duration lag,
            long pendingKeys,
            @Nullable Duration left) {
        static Progress of(Phase phase) {
            return new Progress(phase, 0, 0, false, Duration.ZERO, 0, null);
        }

        static Progress fromBson(BsonDocument fields) {
            return new Progress(
                    Phase.valueOf(Documents.text(fields, "phase")
                            .toUpperCase(Locale.ROOT)
                            .replace('-', '_')),
                    Documents.number(fields, "doneBytes"),
                    Documents.number(fields, "totalBytes"),
                    Documents.flag(fields, "throttled"),
                    Duration.ofMillis(Documents.number(fields, "lagMillis")),
                    Documents.number(fields, "pendingKeys"),
                    fields.containsKey("secondsLeft")
                            ? Duration.ofSeconds(Documents.number(fields, "secondsLeft"))
                            : null);
        }

        public BsonDocument toBson() {
            return doc(
                    "phase",
                    phase.label(),
                    "doneBytes",
                    doneBytes,
                    "totalBytes",
                    totalBytes,
                    "throttled",
                    throttled,
                    "lagMillis",
                    lag.toMillis(),
                    "pendingKeys",
                    pendingKeys,
                    "secondsLeft",
                    left == null ? null : left.toSeconds());
        }
    }
}
