package dev.shardkit.history;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Reserved;
import dev.shardkit.catalog.Stored;
import dev.shardkit.changes.Change;
import dev.shardkit.changes.Times;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.StoredBackup;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonBinary;
import org.bson.BsonTimestamp;
import reactor.core.publisher.Mono;

/**
 * Finds the copies of collections that a resharding or a {@code movePrimary} was making while a backup was taken. A replay
 * can follow one only if it knows how it began (see {@link Lineage}), which is before the backup.
 */
public final class Copies {
    private final Map<Namespace, Made> made = new HashMap<>();

    private record Made(BsonBinary uuid, BsonTimestamp time) {}

    private Copies() {}

    /** The time of the earliest event that a replay from this backup needs. */
    public static Mono<BsonTimestamp> since(Repository repository, Timeline line, Manifest backup) {
        BsonTimestamp time = Periods.timeOf(backup);
        return line.catalog(time)
                .collect(Copies::new, Copies::apply)
                .filter(copies -> !copies.made.isEmpty())
                .flatMap(copies -> repository.contentsOf(backup).map(stored -> copies.earliest(stored, time)))
                .defaultIfEmpty(time);
    }

    private void apply(Change change) {
        Namespace name = change.namespace();
        BsonBinary uuid = change.collection();
        if (change.type().equals("dropDatabase")) {
            made.keySet().removeIf(each -> each.database().equals(name.database()));
        } else if (uuid != null) {
            switch (change.type()) {
                // A shard that gets its first chunk creates the collection again.
                case "create" ->
                    made.merge(name, new Made(uuid, change.time()), (old, next) -> old.uuid.equals(uuid) ? old : next);
                case "drop" -> made.remove(name);
                case "rename" -> {
                    Made renamed = made.remove(name);
                    made.compute(
                            change.renamedTo(),
                            (to, old) -> Reserved.shadowJob(to).isEmpty() ? null : renamed == null ? old : renamed);
                }
                case "reshardCollection" ->
                    made.keySet()
                            .removeIf(each -> each.equals(name)
                                    || Stored.reshardingSource(each).equals(Optional.of(uuid)));
                default -> {}
            }
        }
    }

    private BsonTimestamp earliest(StoredBackup backup, BsonTimestamp time) {
        Map<Namespace, BsonBinary> held = new HashMap<>();
        backup.collections().stream()
                .filter(stored -> stored.uuid() != null)
                .forEach(stored -> held.put(stored.name(), stored.uuid()));
        return made.entrySet().stream()
                .filter(entry -> {
                    Namespace name = entry.getKey();
                    BsonBinary uuid = entry.getValue().uuid;
                    return Reserved.shadowJob(name).isPresent()
                            || Stored.reshardingSource(name).isPresent()
                            || !held.getOrDefault(Stored.userName(name), uuid).equals(uuid);
                })
                .map(entry -> entry.getValue().time)
                .reduce(time, Times::min);
    }
}
