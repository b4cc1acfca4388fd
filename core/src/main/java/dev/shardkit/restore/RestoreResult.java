package dev.shardkit.restore;

import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.repository.Manifest;
import java.util.List;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;

/**
 * What a restore did, or in a dry run would do.
 *
 * @param time up to which recorded changes were applied; none if no time was asked for
 * @param accounts how many users and roles it wrote
 */
public record RestoreResult(
        Manifest backup,
        @Nullable BsonTimestamp time,
        boolean dryRun,
        List<Restored> collections,
        int accounts,
        List<String> notices) {
    /** @param replaced whether the target had something of that name */
    public record Restored(Namespace source, Definition target, Tally tally, boolean replaced) {}

    public Tally tally() {
        return collections.stream().map(Restored::tally).reduce(Tally.EMPTY, Tally::plus);
    }
}
