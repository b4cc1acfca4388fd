package dev.shardkit.backup;

import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Connection;
import dev.shardkit.transfer.ReadOptions;

/**
 * What to back up, and where to.
 *
 * @param repository a folder, made on first use, or a location that a plugin knows
 * @param skipSearchIndexes go on although collections have search indexes, which a backup cannot hold
 */
public record BackupRequest(
        Connection source, String repository, Selection selection, ReadOptions reading, boolean skipSearchIndexes) {
    public static BackupRequest of(Connection source, String repository) {
        return new BackupRequest(source, repository, Selection.ALL, ReadOptions.DEFAULT, false);
    }

    public BackupRequest withSelection(Selection selection) {
        return new BackupRequest(source, repository, selection, reading, skipSearchIndexes);
    }

    public BackupRequest withReading(ReadOptions reading) {
        return new BackupRequest(source, repository, selection, reading, skipSearchIndexes);
    }

    public BackupRequest withSkipSearchIndexes(boolean skipSearchIndexes) {
        return new BackupRequest(source, repository, selection, reading, skipSearchIndexes);
    }
}
