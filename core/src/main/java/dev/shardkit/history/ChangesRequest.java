package dev.shardkit.history;

import dev.shardkit.catalog.Selection;
import dev.shardkit.changes.Times;
import dev.shardkit.repository.Location;

/**
 * Which incidents to list.
 *
 * @param minDeletes how many deletes from one collection, within two consecutive seconds, make a burst
 */
public record ChangesRequest(Location repository, Selection selection, Moment since, Moment until, int minDeletes) {
    public static final int DEFAULT_MIN_DELETES = 100;

    public static ChangesRequest of(String repository) {
        return of(Location.of(repository));
    }

    public static ChangesRequest of(Location repository) {
        return new ChangesRequest(
                repository, Selection.ALL, new Moment(Times.EARLIEST), Moment.LATEST, DEFAULT_MIN_DELETES);
    }

    public ChangesRequest withSelection(Selection selection) {
        return new ChangesRequest(repository, selection, since, until, minDeletes);
    }

    public ChangesRequest withSince(Moment since) {
        return new ChangesRequest(repository, selection, since, until, minDeletes);
    }

    public ChangesRequest withUntil(Moment until) {
        return new ChangesRequest(repository, selection, since, until, minDeletes);
    }

    public ChangesRequest withMinDeletes(int minDeletes) {
        return new ChangesRequest(repository, selection, since, until, minDeletes);
    }
}
