package dev.shardkit.repository;

import dev.shardkit.support.ShardkitException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What a repository holds.
 *
 * @param backups oldest first
 * @param unreadable why each backup that has lost its manifest, its contents or a backup that it builds on, or has a damaged manifest, cannot be used, by id
 */
public record Listing(List<Manifest> backups, Map<String, String> unreadable) {
    /** The backup meant when none is named. It is never a guess among deployments, nor a silent step back in time. */
    Manifest latest(String where) {
        Map<Object, Manifest> newest = new LinkedHashMap<>();
        backups.forEach(backup -> newest.put(backup.series(), backup));
        unreadable.forEach((id, why) -> {
            if (newest.values().stream().allMatch(backup -> Layout.notOlder(id, backup.id()))) {
                throw new ShardkitException(
                        why
                                + (newest.isEmpty()
                                        ? ""
                                        : " That may be the latest backup; to use an earlier one, name it (see shardkit list)."));
            }
        });
        if (newest.size() == 1) {
            return backups.get(backups.size() - 1);
        }
        if (newest.isEmpty()) {
            throw new ShardkitException(where + " holds no backup yet.");
        }
        throw new ShardkitException(
                where + " holds backups of several clusters or selections. Name one; the latest of each:"
                        + newest.values().stream()
                                .map(backup -> "\n  " + backup.id() + "  "
                                        + backup.origin().hosts() + "  " + backup.selection())
                                .collect(Collectors.joining()));
    }
}
