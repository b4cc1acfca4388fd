package dev.shardkit.follow;

import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Connection;
import dev.shardkit.repository.Location;

/** Whose changes to record, and where. They serve the backups of that deployment whose selection this one covers. */
public record FollowRequest(Connection source, Location repository, Selection selection) {
    public static FollowRequest of(Connection source, String repository) {
        return of(source, Location.of(repository));
    }

    public static FollowRequest of(Connection source, Location repository) {
        return new FollowRequest(source, repository, Selection.ALL);
    }

    public FollowRequest withSelection(Selection selection) {
        return new FollowRequest(source, repository, selection);
    }
}
