package dev.shardkit.repository;

import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * What running jobs, and interrupted ones that can be resumed, ask a prune to leave.
 *
 * @param writing backups whose writers have not finished, and may yet take their manifests back
 * @param parents backups that those build on
 * @param held backups and recordings that are being read, and recordings that are being written
 * @param uses other backups whose segments any of these name
 */
public record InUse(Set<String> writing, Set<String> parents, Set<String> held, Set<String> uses) {
    static InUse of(List<Lock> locks, List<String> revoked) {
        InUse inUse = new InUse(new HashSet<>(revoked), new HashSet<>(), new HashSet<>(), new HashSet<>());
        for (Lock lock : locks) {
            // A writer's lock counts for as long as it is there, since it goes only by being revoked.
            if (lock.role() == Lock.Role.BACKUP) {
                inUse.writing.add(lock.id());
                inUse.parents.addAll(lock.names());
                inUse.uses.addAll(lock.uses());
            } else if (!lock.lapsed()) {
                inUse.held.addAll(lock.names());
                inUse.uses.addAll(lock.uses());
            }
        }
        return inUse;
    }

    /** Whether any file of this backup or recording may be in use. */
    boolean touch(String id) {
        return writing.contains(id) || parents.contains(id) || held.contains(id) || uses.contains(id);
    }
}
