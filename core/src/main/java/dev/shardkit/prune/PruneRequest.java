package dev.shardkit.prune;

import dev.shardkit.repository.Location;
import org.jspecify.annotations.Nullable;

/**
 * What to remove: all that some rules do not keep, or one backup.
 *
 * @param backup an id, or its start or end if no other has that. A recording that cannot be read can be named too
 * @param dryRun whether only to say what would go
 */
public record PruneRequest(
        Location repository,
        @Nullable Retention retention,
        @Nullable String backup,
        boolean dryRun) {
    public PruneRequest {
        if ((retention == null) == (backup == null)) {
            throw new IllegalArgumentException("A prune takes either rules or one backup.");
        }
    }

    public static PruneRequest of(String repository, Retention retention) {
        return of(Location.of(repository), retention);
    }

    public static PruneRequest of(Location repository, Retention retention) {
        return new PruneRequest(repository, retention, null, false);
    }

    public static PruneRequest ofBackup(String repository, String backup) {
        return ofBackup(Location.of(repository), backup);
    }

    public static PruneRequest ofBackup(Location repository, String backup) {
        return new PruneRequest(repository, null, backup, false);
    }

    public PruneRequest withDryRun(boolean dryRun) {
        return new PruneRequest(repository, retention, backup, dryRun);
    }
}
