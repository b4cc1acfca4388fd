package dev.shardkit.repository;

import dev.shardkit.spi.Storage;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Finds and deletes the files that no backup, no recording and no running job needs. */
final class Garbage {
    private static final int PARALLEL = 16;
    private static final int PARALLEL_FOLDERS = 4;

    /** Anything else in a folder was put there by someone else. */
    private static final Pattern OURS = Pattern.compile("[0-9A-Za-z.-]+");

    private final Repository repository;
    private final Storage storage;
    private final Pruner pruner;
    private final JobListener listener;

    /** The stored length of each segment that is still named, among those in the folders of removed backups. */
    private final Map<String, Map<String, Long>> needed = new ConcurrentHashMap<>();

    /** Folders of which a backup may need anything. */
    private final Set<String> spared = ConcurrentHashMap.newKeySet();

    Garbage(Repository repository, Storage storage, Pruner pruner, JobListener listener) {
        this.repository = repository;
        this.storage = storage;
        this.pruner = pruner;
        this.listener = listener;
    }

    /** @param going what this prune has removed, or in a dry run would have */
    Mono<Pruner.Freed> collect(List<Manifest> backups, Recordings.Found recordings, Set<String> going) {
        Map<String, Manifest> known = backups.stream().collect(Collectors.toMap(Manifest::id, Function.identity()));
        return Names.read(storage)
                .flatMap(names -> Flux.concat(data(names, known, going), changes(names, recordings, going))
                        .reduce(Pruner.Freed.NOTHING, Pruner.Freed::plus));
    }

    /** The stored length of a folder's objects. */
    Mono<Long> size(String folder) {
        return files(folder).flatMap(this::size);
    }

    /**
     * Data with no contents is that of a crashed job. It gets a tombstone before the locks and manifests are read, and a
     * writer looks for that after writing its manifest; so if the job was only slow, one of the two sees the other.
     */
    private Mono<Pruner.Freed> data(Names names, Map<String, Manifest> known, Set<String> going) {
        return names.lost(storage).collectList().flatMap(lost -> {
            List<String> strays = names.unexplained().stream()
                    .filter(id -> !lost.contains(id))
                    .toList();
            Set<String> dead = names.data().stream()
                    .filter(id -> going.contains(id)
                            || strays.contains(id)
                            || (names.removed().contains(id)
                                    && !names.committed().contains(id)))
                    .collect(Collectors.toSet());
            if (dead.isEmpty()) {
                return Mono.empty();
            }
            return Flux.fromIterable(strays)
                    .concatMap(pruner::bury)
                    // Locks before manifests, since a writer gives up the one only after it has written the other.
                    .then(pruner.inUse())
                    .flatMap(inUse -> Names.in(storage, Layout.BACKUPS).flatMap(committed -> {
                        Set<String> live = new HashSet<>(committed);
                        live.addAll(lost);
                        if (pruner.dryRun()) {
                            live.removeAll(going);
                        }
                        dead.removeIf(id -> live.contains(id) || inUse.touch(id));
                        return Flux.fromIterable(live)
                                .flatMap(id -> noteNeeds(id, known, dead), PARALLEL)
                                .thenMany(Flux.fromIterable(dead))
                                .filter(id -> !spared.contains(id))
                                .flatMap(id -> folder(id, known.get(id), strays.contains(id)), PARALLEL_FOLDERS)
                                .reduce(Pruner.Freed::plus);
                    }));
        });
    }

    private Mono<Void> noteNeeds(String id, Map<String, Manifest> known, Set<String> dead) {
        return Mono.justOrEmpty(known.get(id))
                .switchIfEmpty(Mono.defer(() -> repository.manifest(id)))
                .onErrorResume(ShardkitException.class, error -> spare(dead, id, error))
                .filter(backup -> backup.chain().uses().stream().anyMatch(dead::contains))
                .flatMap(backup -> repository
                        .contentsOf(backup)
                        .onErrorResume(
                                ShardkitException.class,
                                error -> spare(backup.chain().uses(), id, error)))
                .flatMapIterable(StoredBackup::contents)
                .flatMapIterable(StoredCollection::segments)
                .filter(segment -> dead.contains(segment.owner()))
                .doOnNext(segment -> needed.computeIfAbsent(segment.owner(), owner -> new ConcurrentHashMap<>())
                        .put(segment.name(), segment.size()))
                .then();
    }

    private <T> Mono<T> spare(Collection<String> folders, String backup, ShardkitException error) {
        return Mono.fromRunnable(() -> {
            spared.addAll(folders);
            listener.notice("Files of removed backups stay, since it is not known which of them backup " + backup
                    + " needs: " + Words.message(error));
        });
    }

    /** @param manifest that which it had, if this prune has read it */
    private Mono<Pruner.Freed> folder(String id, @Nullable Manifest manifest, boolean stray) {
        Map<String, Long> kept = needed.getOrDefault(id, Map.of());
        long shared = kept.values().stream().mapToLong(Long::longValue).sum();
        if (manifest != null && pruner.dryRun()) {
            return Mono.just(new Pruner.Freed(manifest.storedBytes() - shared, shared, List.of()));
        }
        return files(Layout.data(id)).flatMap(all -> {
            List<String> files =
                    all.stream().filter(name -> !kept.containsKey(name)).toList();
            Mono<Long> bytes = manifest == null ? size(files) : Mono.just(manifest.storedBytes() - shared);
            // The last delete but one removes the folder if it was empty already.
            Mono<Void> end = kept.isEmpty()
                    ? pruner.delete(Layout.contents(id)).then(pruner.delete(Layout.tombstone(id)))
                    : Mono.empty();
            return bytes.delayUntil(size -> delete(files).then(end))
                    .map(size -> new Pruner.Freed(size, shared, stray && !files.isEmpty() ? List.of(id) : List.of()));
        });
    }

    /** A follower names a recording in its lock before it makes the folder. */
    private Mono<Pruner.Freed> changes(Names names, Recordings.Found recordings, Set<String> going) {
        Map<String, Recording> known =
                recordings.all().stream().collect(Collectors.toMap(Recording::id, Function.identity()));
        return Names.in(storage, Layout.CHANGES)
                .flatMap(present -> pruner.inUse()
                        .flatMap(inUse -> Flux.fromIterable(present)
                                .filter(id -> !inUse.touch(id) && (going.contains(id) || !known.containsKey(id)))
                                .flatMap(
                                        id -> recording(
                                                id,
                                                known.get(id),
                                                going.contains(id)
                                                        || names.removed().contains(id)),
                                        PARALLEL_FOLDERS)
                                .reduce(Pruner.Freed.NOTHING, Pruner.Freed::plus)
                                .delayUntil(freed -> tombstones(names, recordings, going, inUse))));
    }

    /** One that was not removed goes only if its first write never ended. */
    private Mono<Pruner.Freed> recording(String id, @Nullable Recording known, boolean removed) {
        if (known != null && pruner.dryRun()) {
            return Mono.just(new Pruner.Freed(known.storedBytes(), 0, List.of()));
        }
        return files(Layout.recording(id))
                .filter(files -> removed
                        ? !files.contains(Layout.head(id))
                        : files.stream().allMatch(name -> name.contains("/.")))
                .flatMap(files -> (known == null ? size(files) : Mono.just(known.storedBytes()))
                        .delayUntil(size -> delete(files).then(pruner.delete(Layout.head(id)))))
                .map(size -> new Pruner.Freed(size, 0, removed ? List.of() : List.of(id)));
    }

    /**
     * Deletes those that a killed prune left on something that has stayed, and those that have no files left. One that a
     * recording names as its previous stays, and says that that one was not lost.
     */
    private Mono<Void> tombstones(Names names, Recordings.Found recordings, Set<String> going, InUse inUse) {
        List<Recording> staying = recordings.all().stream()
                .filter(recording -> !going.contains(recording.id()))
                .toList();
        Set<String> stayed = new HashSet<>(names.committed());
        staying.forEach(recording -> stayed.add(recording.id()));
        Set<String> previous = staying.stream()
                .flatMap(recording -> Stream.ofNullable(recording.previous()))
                .collect(Collectors.toSet());
        return Names.in(storage, Layout.CHANGES)
                .flatMap(present -> Flux.fromIterable(names.removed())
                        .filter(id -> !inUse.writing().contains(id))
                        .filter(id -> stayed.contains(id)
                                || (!names.data().contains(id)
                                        && !present.contains(id)
                                        && !previous.contains(id)
                                        && going.containsAll(
                                                recordings.unreadable().keySet())))
                        .flatMap(id -> pruner.delete(Layout.tombstone(id)), PARALLEL)
                        .then());
    }

    private Mono<Void> delete(List<String> files) {
        return files.isEmpty()
                ? Mono.empty()
                : pruner.requireHeld()
                        .thenMany(Flux.fromIterable(files))
                        .flatMap(pruner::delete, PARALLEL)
                        .then();
    }

    private Mono<List<String>> files(String folder) {
        return storage.list(folder)
                .filter(OURS.asMatchPredicate())
                .map(name -> folder + "/" + name)
                .collectList();
    }

    /** Only for the report, so what cannot be measured counts as nothing. */
    private Mono<Long> size(List<String> files) {
        return Flux.fromIterable(files)
                .flatMap(name -> storage.size(name).onErrorComplete(ShardkitException.class), PARALLEL)
                .reduce(0L, Long::sum);
    }
}
