package dev.shardkit.verify;

import dev.shardkit.bson.Tally;
import dev.shardkit.repository.Manifest;
import java.util.List;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;

/**
 * What was verified.
 *
 * @param time up to which recorded changes were applied; none if no time was asked for
 * @param compared whether a deployment was compared with the backup
 * @param problems a sentence for each damaged file and each difference
 */
public record VerifyResult(
        Manifest backup,
        @Nullable BsonTimestamp time,
        int collections,
        Tally tally,
        boolean compared,
        List<String> problems) {}
