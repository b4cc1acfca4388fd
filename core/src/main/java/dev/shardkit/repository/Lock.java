package dev.shardkit.repository;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.support.Owner;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonDocument;

/**
 * A running job's sign to the others.
 *
 * @param names the backups and recordings that it needs; for a prune, those that it is about to remove
 * @param uses the other backups whose segments those name
 */
record Lock(Role role, String id, Owner owner, Instant expiresAt, Set<String> names, Set<String> uses) {
    enum Role {
        /** Writes the backup with the lock's id. */
        BACKUP(""),
        /** Reads backups or recordings, or writes a recording. */
        HOLD(".hold"),
        PRUNE(".prune");

        private final String suffix;

        Role(String suffix) {
            this.suffix = suffix;
        }

        String object(String id) {
            return Layout.lock(id) + suffix;
        }

        /** The id in the last part of an object's name, if that is a lock of this role. */
        Optional<String> idIn(String name) {
            return Layout.idBefore(suffix, name);
        }
    }

    static Lock of(Role role, String id, BsonDocument stored) {
        return new Lock(
                role,
                id,
                new Owner(Documents.text(stored, "machine"), Documents.number(stored, "pid")),
                Instant.ofEpochMilli(stored.getDateTime("expiresAt").getValue()),
                Set.copyOf(Documents.strings(stored, "names")),
                Set.copyOf(Documents.strings(stored, "uses")));
    }

    BsonDocument toBson() {
        return doc(
                "machine", owner.machine(),
                "pid", owner.pid(),
                "expiresAt", expiresAt,
                "names", List.copyOf(names),
                "uses", List.copyOf(uses));
    }

    String object() {
        return role.object(id);
    }

    boolean lapsed() {
        return owner.knownDead() || expiresAt.isBefore(Instant.now());
    }
}
