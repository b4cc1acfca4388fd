package dev.shardkit.restore;

import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Selection;
import dev.shardkit.catalog.Sharding;
import dev.shardkit.cluster.Topology;
import dev.shardkit.repository.StoredBackup;
import dev.shardkit.repository.StoredCollection;
import dev.shardkit.support.ShardkitException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Which parts of a backup go where, and in what shape. A restore carries it out; a verification checks against it.
 *
 * @param renames the first that matches applies
 * @param skipZones leave out zone ranges
 * @param accounts include the users and roles of the databases that are selected as a whole
 */
public record Mapping(
        Selection selection, List<Rename> renames, List<NewKey> keys, boolean skipZones, boolean accounts) {
    public static final Mapping AS_IS = new Mapping(Selection.ALL, List.of(), List.of(), false, false);

    /** A collection of the backup, and what it is to become. */
    public record Mapped(StoredCollection source, Definition target) {
        public Namespace name() {
            return target.name();
        }
    }

    public Mapping withSelection(Selection selection) {
        return new Mapping(selection, renames, keys, skipZones, accounts);
    }

    public Mapping withRenames(List<Rename> renames) {
        return new Mapping(selection, renames, keys, skipZones, accounts);
    }

    public Mapping withKeys(List<NewKey> keys) {
        return new Mapping(selection, renames, keys, skipZones, accounts);
    }

    public Mapping withSkipZones(boolean skipZones) {
        return new Mapping(selection, renames, keys, skipZones, accounts);
    }

    public Mapping withAccounts(boolean accounts) {
        return new Mapping(selection, renames, keys, skipZones, accounts);
    }

    /** The selected collections. A pattern that matches nothing fails, since a typing error could cost a collection. */
    public List<StoredCollection> select(StoredBackup backup) {
        String where = "backup " + backup.manifest().id();
        List<Namespace> present =
                backup.collections().stream().map(StoredCollection::name).toList();
        selection.requireMatches(present, where);
        selection.excludes().forEach(pattern -> Selection.requireMatch("--exclude", pattern, present, where));
        return backup.collections().stream()
                .filter(stored -> selection.matches(stored.name()))
                .toList();
    }

    public List<Mapped> apply(StoredBackup backup, Topology target) {
        List<StoredCollection> selected = select(backup);
        Map<Namespace, Namespace> names = new HashMap<>();
        selected.forEach(stored -> names.put(stored.name(), rename(stored.name())));
        renames.forEach(rename -> Selection.requireMatch("--rename", rename.from(), names.keySet(), "the selection"));
        List<Namespace> shardable = selected.stream()
                .filter(stored -> stored.definition().kind() != Kind.VIEW)
                .flatMap(stored -> Stream.of(stored.name(), rename(stored.name())))
                .toList();
        keys.forEach(key -> Selection.requireMatch("--shard-key", key.collections(), shardable, "the selection"));
        if (!keys.isEmpty() && target != Topology.SHARDED) {
            throw new ShardkitException(
                    "--shard-key needs a sharded cluster, and the target is a " + target.label() + ".");
        }
        List<Mapped> mapped = selected.stream()
                .map(stored -> new Mapped(stored, shape(stored.definition(), names, target)))
                .toList();
        TargetNames.check(mapped);
        return mapped;
    }

    private Namespace rename(Namespace name) {
        return renames.stream()
                .filter(rename -> rename.from().matches(name))
                .findFirst()
                .map(rename -> rename.apply(name))
                .orElse(name);
    }

    private Definition shape(Definition source, Map<Namespace, Namespace> names, Topology target) {
        Definition renamed = source.portable().named(rename(source.name()));
        if (source.kind() == Kind.VIEW) {
            return renamed.withOptions(ViewReferences.follow(source.name(), renamed.options(), names));
        }
        Sharding sharding = target == Topology.SHARDED ? source.sharding() : null;
        Definition placed = renamed.withSharding(sharding != null && skipZones ? sharding.withoutZones() : sharding);
        return keys.stream()
                .filter(key -> key.collections().matches(source.name())
                        || key.collections().matches(renamed.name()))
                .findFirst()
                .map(key -> key.apply(placed))
                .orElse(placed);
    }
}
