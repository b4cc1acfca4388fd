package dev.shardkit.restore;

import dev.shardkit.cluster.Connection;
import dev.shardkit.cluster.Route;
import dev.shardkit.history.Moment;
import dev.shardkit.repository.Location;
import org.jspecify.annotations.Nullable;

/**
 * What to restore, and where to.
 *
 * @param backup its id; null for the latest
 * @param drop replace collections, and differing users and roles, that the target already has
 * @param dryRun check and report, but change nothing
 * @param route DIRECT writes to the shards themselves; anything else goes through mongos
 * @param at the time whose state is meant, from recorded changes; null for the backup as it is
 */
public record RestoreRequest(
        Location repository,
        @Nullable String backup,
        Connection target,
        Mapping mapping,
        boolean drop,
        boolean dryRun,
        Route route,
        @Nullable Moment at) {
    public static RestoreRequest of(String repository, Connection target) {
        return of(Location.of(repository), target);
    }

    public static RestoreRequest of(Location repository, Connection target) {
        return new RestoreRequest(repository, null, target, Mapping.AS_IS, false, false, Route.AUTO, null);
    }

    public RestoreRequest withBackup(@Nullable String backup) {
        return new RestoreRequest(repository, backup, target, mapping, drop, dryRun, route, at);
    }

    public RestoreRequest withMapping(Mapping mapping) {
        return new RestoreRequest(repository, backup, target, mapping, drop, dryRun, route, at);
    }

    public RestoreRequest withDrop(boolean drop) {
        return new RestoreRequest(repository, backup, target, mapping, drop, dryRun, route, at);
    }

    public RestoreRequest withDryRun(boolean dryRun) {
        return new RestoreRequest(repository, backup, target, mapping, drop, dryRun, route, at);
    }

    public RestoreRequest withRoute(Route route) {
        return new RestoreRequest(repository, backup, target, mapping, drop, dryRun, route, at);
    }

    public RestoreRequest withAt(@Nullable Moment at) {
        return new RestoreRequest(repository, backup, target, mapping, drop, dryRun, route, at);
    }
}
