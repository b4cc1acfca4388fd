package dev.shardkit.verify;

import dev.shardkit.cluster.Connection;
import dev.shardkit.history.Moment;
import dev.shardkit.repository.Location;
import dev.shardkit.restore.Mapping;
import dev.shardkit.transfer.ReadOptions;
import org.jspecify.annotations.Nullable;

/**
 * What to verify.
 *
 * @param backup its id; null for the latest
 * @param against a deployment that must equal the backup; null to check only the backup's own files
 * @param mapping as it was given to the restore
 * @param reading how to read {@code against}
 * @param at the time whose state is meant, from recorded changes; null for the backup as it is
 * @param changes also check all the repository's recorded changes
 */
public record VerifyRequest(
        Location repository,
        @Nullable String backup,
        @Nullable Connection against,
        Mapping mapping,
        ReadOptions reading,
        @Nullable Moment at,
        boolean changes) {
    public static VerifyRequest of(String repository) {
        return of(Location.of(repository));
    }

    public static VerifyRequest of(Location repository) {
        return new VerifyRequest(repository, null, null, Mapping.AS_IS, ReadOptions.DEFAULT, null, false);
    }

    public VerifyRequest withBackup(@Nullable String backup) {
        return new VerifyRequest(repository, backup, against, mapping, reading, at, changes);
    }

    public VerifyRequest withAgainst(@Nullable Connection against) {
        return new VerifyRequest(repository, backup, against, mapping, reading, at, changes);
    }

    public VerifyRequest withMapping(Mapping mapping) {
        return new VerifyRequest(repository, backup, against, mapping, reading, at, changes);
    }

    public VerifyRequest withReading(ReadOptions reading) {
        return new VerifyRequest(repository, backup, against, mapping, reading, at, changes);
    }

    public VerifyRequest withAt(@Nullable Moment at) {
        return new VerifyRequest(repository, backup, against, mapping, reading, at, changes);
    }

    public VerifyRequest withChanges(boolean changes) {
        return new VerifyRequest(repository, backup, against, mapping, reading, at, changes);
    }
}
