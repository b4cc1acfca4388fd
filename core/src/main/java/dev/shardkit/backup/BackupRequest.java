package dev.shardkit.backup;

import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Connection;
import dev.shardkit.repository.Location;
import dev.shardkit.transfer.ReadOptions;

/**
 * What to back up, and where to.
 *
 * @param repository a folder, made on first use, or a location that a plugin knows
 * @param skipSearchIndexes go on although collections have search indexes, which a backup cannot hold
 * @param incremental store only what has changed since the latest backup of the same deployment and selection, if that can be done
 * @param maxChain how many incremental backups may follow a full one
 */
public record BackupRequest(
        Connection source,
        Location repository,
        Selection selection,
        ReadOptions reading,
        boolean skipSearchIndexes,
        boolean incremental,
        int maxChain) {
    public static final int DEFAULT_MAX_CHAIN = 30;
    public static final int LONGEST_CHAIN = 1000;

    public BackupRequest {
        if (maxChain < 1 || maxChain > LONGEST_CHAIN) {
            throw new IllegalArgumentException(
                    "The longest chain must be from 1 to " + LONGEST_CHAIN + ", not " + maxChain + ".");
        }
    }

    public static BackupRequest of(Connection source, String repository) {
        return of(source, Location.of(repository));
    }

    public static BackupRequest of(Connection source, Location repository) {
        return new BackupRequest(
                source, repository, Selection.ALL, ReadOptions.DEFAULT, false, false, DEFAULT_MAX_CHAIN);
    }

    public BackupRequest withSelection(Selection selection) {
        return new BackupRequest(source, repository, selection, reading, skipSearchIndexes, incremental, maxChain);
    }

    public BackupRequest withReading(ReadOptions reading) {
        return new BackupRequest(source, repository, selection, reading, skipSearchIndexes, incremental, maxChain);
    }

    public BackupRequest withSkipSearchIndexes(boolean skipSearchIndexes) {
        return new BackupRequest(source, repository, selection, reading, skipSearchIndexes, incremental, maxChain);
    }

    public BackupRequest withIncremental(boolean incremental) {
        return new BackupRequest(source, repository, selection, reading, skipSearchIndexes, incremental, maxChain);
    }

    public BackupRequest withMaxChain(int maxChain) {
        return new BackupRequest(source, repository, selection, reading, skipSearchIndexes, incremental, maxChain);
    }
}
