package dev.shardkit.restore;

import dev.shardkit.cluster.Connection;
import dev.shardkit.cluster.Route;
import org.jspecify.annotations.Nullable;

/**
 * What to restore, and where to.
 *
 * @param backup its id; null for the latest
 * @param drop replace collections, and differing users and roles, that the target already has
 * @param dryRun check and report, but change nothing
 * @param route DIRECT writes to the shards themselves; anything else goes through mongos
 */
public record RestoreRequest(
        String repository,
        @Nullable String backup,
        Connection target,
        Mapping mapping,
        boolean drop,
        boolean dryRun,
        Route route) {
    public static RestoreRequest of(String repository, Connection target) {
        return new RestoreRequest(repository, null, target, Mapping.AS_IS, false, false, Route.AUTO);
    }

    public RestoreRequest withBackup(@Nullable String backup) {
        return new RestoreRequest(repository, backup, target, mapping, drop, dryRun, route);
    }

    public RestoreRequest withMapping(Mapping mapping) {
        return new RestoreRequest(repository, backup, target, mapping, drop, dryRun, route);
    }

    public RestoreRequest withDrop(boolean drop) {
        return new RestoreRequest(repository, backup, target, mapping, drop, dryRun, route);
    }

    public RestoreRequest withDryRun(boolean dryRun) {
        return new RestoreRequest(repository, backup, target, mapping, drop, dryRun, route);
    }

    public RestoreRequest withRoute(Route route) {
        return new RestoreRequest(repository, backup, target, mapping, drop, dryRun, route);
    }
}
