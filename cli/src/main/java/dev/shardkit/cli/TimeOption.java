package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.changes.Times;
import dev.shardkit.history.Moment;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Which moment. */
final class TimeOption {
    @Option(
            names = "--at",
            paramLabel = "TIME",
            converter = Converters.ToMoment.class,
            description =
                    "The state at this time, from the changes that follow recorded: 2027-01-04T12:30:00Z, a cluster time (seconds:increment), or latest.")
    private @Nullable Moment at;

    @Nullable
    Moment moment() {
        return at;
    }

    static BsonDocument json(BsonTimestamp time) {
        return doc("time", Times.instant(time).toString(), "clusterTime", Times.exact(time));
    }

    /** For a result, which has a time only if one was asked for. */
    static BsonValue jsonOrNull(@Nullable BsonTimestamp time) {
        return time == null ? BsonNull.VALUE : json(time);
    }

    /** What follows the name of a backup in a sentence. */
    static String withChanges(@Nullable BsonTimestamp time) {
        return time == null ? "" : " with the changes up to " + Times.describe(time);
    }
}
