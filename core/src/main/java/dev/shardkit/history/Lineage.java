package dev.shardkit.history;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Reserved;
import dev.shardkit.catalog.Selection;
import dev.shardkit.catalog.Stored;
import dev.shardkit.changes.Change;
import dev.shardkit.changes.Times;
import dev.shardkit.repository.Origin;
import dev.shardkit.repository.Recording;
import dev.shardkit.repository.StoredBackup;
import dev.shardkit.repository.StoredCollection;
import dev.shardkit.support.ShardkitException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * The catalog, as recorded events change it. Collections are followed by UUID, since names get reused.
 *
 * <p>It is given a timeline's events from their start, and a backup on the way. Those before the backup tell of the copies
 * that were being made while it was taken, which it does not hold.
 */
final class Lineage {
    /** The shards drop or replace a collection one after another, and a write that goes to all can fall in between. */
    private static final long LATE_WRITE_SECONDS = 60;

    /** The names under which the server builds a result, before it renames it. */
    private static final Pattern TEMPORARY =
            Pattern.compile("(?s)tmp\\.(agg_out|mr)\\..*|tmp\\w{5}\\.(renameCollection|convertToCapped).*");

    private final Selection recorded;
    private final Map<Namespace, Member> byName = new TreeMap<>();
    private final Map<BsonBinary, Member> byUuid = new HashMap<>();
    private final Set<Member> flawed = new LinkedHashSet<>();

    /** The copies that our own resharding fills. Their documents are not recorded, being those of their sources. */
    private final Map<BsonBinary, Member> shadows = new HashMap<>();

    /** The source of each copy that the server's resharding fills. */
    private final Map<BsonBinary, BsonBinary> copies = new HashMap<>();

    /** Until which second events may write to each UUID that is no longer followed. */
    private final Map<BsonBinary, Long> ended = new HashMap<>();

    /** By database, the latest collection of views to be made; and where that was made beside views that existed. */
    private final Map<String, BsonBinary> viewHolders = new HashMap<>();

    private final Set<String> movingViews = new HashSet<>();
    private List<StoredCollection> accounts = List.of();
    private Selection selection;

    /** Whether the servers are 8.0 or later, where {@code movePrimary} shows its creates but not its drops. */
    private boolean modern;

    Lineage(Recording first) {
        this.recorded = first.selection();
        this.selection = recorded;
        this.modern = isModern(first.origin());
    }

    /** Takes the catalog from a backup that is no older than any event so far. */
    void rebase(StoredBackup backup) {
        rebase(backup.manifest().origin(), backup.manifest().selection(), backup.contents());
    }

    void rebase(Origin origin, Selection backedUp, List<StoredCollection> contents) {
        Map<Namespace, Member> before = new HashMap<>(byName);
        byName.clear();
        byUuid.clear();
        flawed.clear();
        ended.clear();
        selection = backedUp;
        modern = isModern(origin);
        accounts = contents.stream()
                .filter(stored -> stored.definition().kind() == Kind.ACCOUNTS)
                .toList();
        for (StoredCollection stored : contents) {
            if (stored.definition().kind() == Kind.ACCOUNTS) {
                continue;
            }
            Member member = add(new Member(stored.definition(), stored.uuid(), stored));
            Member known = before.get(stored.name());
            if (stored.uuid() == null && stored.definition().kind() != Kind.VIEW) {
                spoil(member, "its backup was taken by a release that kept no collection UUIDs");
            } else if (known != null && known.twin != null) {
                twin(member, known.twin);
            } else if (known != null && known.base == null && known.uuid != null) {
                twin(member, known.uuid);
            }
        }
        copies.forEach(this::copied);
    }

    void apply(Change change) {
        Namespace stored = change.namespace();
        BsonBinary uuid = change.collection();
        if (change.type().equals("dropDatabase")) {
            in(stored.database()).forEach(member -> remove(member, change));
            viewHolders.remove(stored.database());
            movingViews.remove(stored.database());
        } else if (uuid == null) {
            applyToView(change);
        } else if (Stored.holdsViews(stored)) {
            applyToViews(change, uuid);
        } else {
            switch (change.type()) {
                case "create" -> create(change, uuid);
                case "drop" -> drop(change, uuid);
                case "rename" -> rename(change, uuid);
                case "reshardCollection" -> reshard(change, uuid);
                default -> alter(change, uuid, member -> member.alter(change));
            }
        }
    }

    /** Whether this next event is that of {@code movePrimary} dropping a copy, so that nothing is lost. */
    boolean isFalseDrop(Change drop) {
        Namespace stored = drop.namespace();
        BsonBinary uuid = drop.collection();
        if (uuid == null) {
            Member named = byName.get(stored);
            return named != null && named.definition.kind() != Kind.VIEW;
        }
        if (Stored.holdsViews(stored)) {
            return !modern
                    && (movingViews.contains(stored.database())
                            || !viewHolders
                                    .getOrDefault(stored.database(), uuid)
                                    .equals(uuid));
        }
        Member member = byUuid.get(uuid);
        return member == null ? !modern && byName.containsKey(Stored.userName(stored)) : member.twin != null;
    }

    /** What a backup with the same selection would hold now; users and roles are those of the last one. */
    List<StoredCollection> contents() {
        return Stream.concat(byName.values().stream().filter(this::shown).map(Member::stored), accounts.stream())
                .toList();
    }

    /** Why each collection that cannot be restored now cannot. */
    Map<Namespace, String> flaws() {
        Map<Namespace, String> flaws = new TreeMap<>();
        flawed.stream().filter(this::shown).forEach(member -> flaws.put(member.name(), member.flaw));
        return flaws;
    }

    /**
     * The present name of the collection that an earlier write went to; none if that is gone or not selected.
     *
     * @param wanted the names for which it is a failure not to know
     */
    @Nullable
    Namespace target(Change write, Predicate<Namespace> wanted) {
        BsonBinary uuid = write.collection();
        Member member = byUuid.get(uuid);
        if (member != null) {
            return member.name();
        }
        if (Times.seconds(write.time()) <= ended.getOrDefault(uuid, -1L)) {
            return null;
        }
        Namespace name = Stored.userName(write.namespace());
        if (shadows.containsKey(uuid)) {
            // One shard has made the swap, and the one that reports it has not yet.
            return name;
        }
        if (selection.matches(name) && wanted.test(name) && !isTemporary(name)) {
            throw new ShardkitException(
                    "The recorded changes write to " + name + " at " + Times.describe(write.time())
                            + ", and neither they nor the backup say where that collection came from. Use an earlier time or a later backup, or --exclude it.");
        }
        return null;
    }

    static boolean isTemporary(Namespace name) {
        return TEMPORARY.matcher(name.collection()).matches();
    }

    private void create(Change change, BsonBinary uuid) {
        modern |= change.get("nsType") != null;
        Namespace stored = change.namespace();
        Stored.reshardingSource(stored).ifPresent(source -> {
            copies.put(uuid, source);
            copied(uuid, source);
        });
        // A shard that gets its first chunk creates the collection again.
        if (byUuid.containsKey(uuid) || shadows.containsKey(uuid) || ended.containsKey(uuid)) {
            return;
        }
        Stored.created(stored, change.description()).ifPresent(definition -> {
            Member existing = byName.get(definition.name());
            if (Reserved.shadowJob(stored).isPresent()) {
                shadows.put(uuid, new Member(definition, uuid, null));
            } else if (existing != null && existing.definition.kind() != Kind.VIEW) {
                twin(existing, uuid);
            } else {
                Member member = add(new Member(definition, uuid, null));
                if (isTemporary(stored) && stored.collection().contains(".convertToCapped.")) {
                    spoil(
                            member,
                            "convertToCapped copied it at " + Times.describe(change.time()) + ", which no event shows");
                } else if (change.get(Change.CLONED) != null) {
                    spoil(
                            member,
                            "cloneCollectionAsCapped filled it at " + Times.describe(change.time())
                                    + ", which no event shows");
                }
            }
        });
    }

    private void drop(Change change, BsonBinary uuid) {
        Member member = byUuid.getOrDefault(uuid, byName.get(Stored.userName(change.namespace())));
        if (shadows.remove(uuid) != null || member == null) {
            ended.putIfAbsent(uuid, Times.seconds(change.time()) + LATE_WRITE_SECONDS);
        } else if (!isFalseDrop(change)) {
            remove(member, change);
        } else if (member.twin != null) {
            member.uuid = uuid.equals(member.twin) ? member.uuid : member.twin;
            member.twin = null;
        }
    }

    private void rename(Change change, BsonBinary uuid) {
        Namespace to = Stored.userName(change.renamedTo());
        if (Reserved.shadowJob(to).isPresent() && !byUuid.containsKey(uuid)) {
            return;
        }
        Member member = byUuid.get(uuid);
        Member replaced = byName.get(to);
        Member shadow = shadows.remove(uuid);
        if (member != null && member.equals(replaced)) {
            member.twin = null;
            return;
        }
        if (shadow != null && replaced != null) {
            replaced.definition = shadow.definition.named(to);
            replaced.twin = null;
            become(replaced, uuid);
            if (shadow.flaw != null) {
                spoil(replaced, shadow.flaw);
            }
            return;
        }
        if (replaced != null) {
            remove(replaced, change);
        } else if (change.description().get("dropTarget") instanceof BsonBinary target) {
            ended.put(target, Times.seconds(change.time()) + LATE_WRITE_SECONDS);
        }
        boolean followed = recorded.matches(to) && !Reserved.contains(to);
        if (member != null && followed) {
            byName.remove(member.name());
            member.definition =
                    member.definition.named(to).withOptions(Documents.without(member.definition.options(), "temp"));
            byName.put(to, member);
        } else if (member != null) {
            remove(member, change);
        } else if (followed) {
            spoil(
                    add(new Member(
                            new Definition(to, Kind.COLLECTION, raw(doc()), List.of(), null, false), uuid, null)),
                    "it was renamed from " + Stored.userName(change.namespace()) + " at "
                            + Times.describe(change.time()) + ", and its documents under that name were not recorded");
        }
    }

    /** This event can come after the first writes to the new UUID, which {@link #copied} has provided for. */
    private void reshard(Change change, BsonBinary uuid) {
        RawBsonDocument description = change.description();
        BsonBinary next = description.getBinary("reshardUUID");
        copies.values().removeIf(uuid::equals);
        alter(change, byUuid.containsKey(next) ? next : uuid, member -> {
            member.twin = null;
            become(member, next);
            member.definition = Rekeying.reshard(member.definition, description, modern);
        });
    }

    private void alter(Change change, BsonBinary uuid, Consumer<Member> how) {
        Member member = byUuid.getOrDefault(uuid, shadows.get(uuid));
        try {
            if (member != null) {
                how.accept(member);
            }
        } catch (Inexact inexact) {
            spoil(requireNonNull(member), "at " + Times.describe(change.time()) + " " + inexact.getMessage());
        }
    }

    /** A time series has a view too, which its buckets stand for. */
    private void applyToView(Change change) {
        Member old = byName.get(change.namespace());
        if (old != null && old.definition.kind() != Kind.VIEW) {
            return;
        }
        if (change.type().equals("drop")) {
            byName.remove(change.namespace());
        } else if (change.description().containsKey("viewOn")) {
            Stored.created(change.namespace(), change.description())
                    .ifPresent(view -> add(new Member(view, null, null)));
        }
    }

    private void applyToViews(Change change, BsonBinary uuid) {
        String database = change.namespace().database();
        List<Member> views = in(database).stream()
                .filter(member -> member.definition.kind() == Kind.VIEW)
                .toList();
        if (change.type().equals("create")) {
            modern |= change.get("nsType") != null;
            viewHolders.put(database, uuid);
            if (!views.isEmpty()) {
                movingViews.add(database);
            }
        } else if (change.type().equals("drop")) {
            if (!isFalseDrop(change)) {
                views.forEach(view -> remove(view, change));
            }
            viewHolders.remove(database, uuid);
            movingViews.remove(database);
        }
    }

    private List<Member> in(String database) {
        return byName.values().stream()
                .filter(member -> member.name().database().equals(database))
                .toList();
    }

    private boolean shown(Member member) {
        return selection.matches(member.name()) && !member.temporary();
    }

    private Member add(Member member) {
        byName.put(member.name(), member);
        if (member.uuid != null) {
            alias(member, member.uuid);
        }
        return member;
    }

    private void twin(Member member, BsonBinary copy) {
        if (!copy.equals(member.uuid)) {
            alias(member, copy);
            member.twin = modern ? null : copy;
        }
    }

    private void copied(BsonBinary copy, BsonBinary source) {
        Member member = byUuid.get(source);
        if (member != null) {
            alias(member, copy);
        }
    }

    private void become(Member member, BsonBinary uuid) {
        member.uuid = uuid;
        alias(member, uuid);
    }

    private void alias(Member member, BsonBinary uuid) {
        member.aliases.add(uuid);
        byUuid.put(uuid, member);
    }

    private void remove(Member member, Change change) {
        byName.remove(member.name());
        flawed.remove(member);
        for (BsonBinary uuid : member.aliases) {
            byUuid.remove(uuid);
            ended.put(uuid, Times.seconds(change.time()) + LATE_WRITE_SECONDS);
        }
    }

    private void spoil(Member member, String why) {
        member.flaw = Objects.requireNonNullElse(member.flaw, why);
        if (member.equals(byName.get(member.name()))) {
            flawed.add(member);
        }
    }

    private static boolean isModern(Origin origin) {
        return !origin.version().startsWith("7.");
    }
}
