package dev.shardkit.prune;

import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Recording;
import java.util.List;

/**
 * What a prune did, or in a dry run would do.
 *
 * @param backups all that could be read before it, oldest first
 * @param removedUnreadable the id of the backup or recording that was named, if it could not be read
 * @param swept the ids of the crashed jobs whose remains went
 * @param sharedBytes of removed backups' segments that stay, because other backups name them
 */
public record PruneResult(
        boolean dryRun,
        List<Verdict> backups,
        List<Recording> keptRecordings,
        List<Recording> removedRecordings,
        List<String> removedUnreadable,
        List<String> swept,
        long freedBytes,
        long sharedBytes) {

    /** @param reasons why it stays; none if it goes */
    public record Verdict(Manifest backup, List<Reason> reasons) {
        public boolean kept() {
            return !reasons.isEmpty();
        }
    }

    public List<Manifest> kept() {
        return backups.stream().filter(Verdict::kept).map(Verdict::backup).toList();
    }

    public List<Manifest> removed() {
        return backups.stream()
                .filter(verdict -> !verdict.kept())
                .map(Verdict::backup)
                .toList();
    }
}
