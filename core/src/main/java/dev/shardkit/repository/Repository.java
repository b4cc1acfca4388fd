package dev.shardkit.repository;

import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Batch;
import dev.shardkit.spi.Storage;
import dev.shardkit.spi.StorageProvider;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** An open repository. Only {@link #write}, {@link #prune} and {@link Recordings#begin} change what it holds. */
public final class Repository {
    private static final int PARALLEL_READS = 16;
    private static final Pattern SCHEME = Pattern.compile("([A-Za-z][A-Za-z0-9+]*)://.*");

    private final Storage storage;
    private final DocumentStore store;
    private final Locks locks;
    private final Hold hold;

    private Repository(Storage storage) {
        this.storage = storage;
        this.store = new DocumentStore(storage);
        this.locks = new Locks(storage, store);
        this.hold = new Hold(locks);
    }

    /** Opens the repository in a folder, or at a location that a plugin knows, for the time of some work. */
    public static <T> Mono<T> using(Location location, Function<Repository, Mono<T>> work) {
        return onStorage(
                location,
                storage -> new Entrance(storage, location.passphrase())
                        .open()
                        .flatMap(objects -> new Repository(objects).run(work)));
    }

    public static <T> Mono<T> using(String location, Function<Repository, Mono<T>> work) {
        return using(Location.of(location), work);
    }

    /** As {@link #using(Location, Function)}, making the repository if the location is new or empty. */
    public static <T> Mono<T> creating(Location location, Function<Repository, Mono<T>> work) {
        return creatingLater(location, later -> later.flatMap(repository -> repository.run(work)));
    }

    public static <T> Mono<T> creating(String location, Function<Repository, Mono<T>> work) {
        return creating(Location.of(location), work);
    }

    /**
     * As {@link #creating(Location, Function)}, for work that has something to do first. The passphrase is worked on
     * meanwhile, and nothing is written before the work subscribes to the repository. Its {@link #hold} is not to be used.
     */
    public static <T> Mono<T> creatingLater(Location location, Function<Mono<Repository>, Mono<T>> work) {
        return onStorage(location, storage -> {
            CompletableFuture<Mono<Entrance.Entered>> prepared = new Entrance(storage, location.passphrase())
                    .prepare(KeyCost.DEFAULT)
                    .toFuture();
            return work.apply(Mono.fromFuture(prepared)
                    .flatMap(Function.identity())
                    .map(entered -> new Repository(entered.objects())));
        });
    }

    /**
     * Makes an empty repository, which is encrypted if the location has a passphrase.
     *
     * @return false if there was one already, and the location opens it
     */
    public static Mono<Boolean> init(Location location, KeyCost cost) {
        return onStorage(
                location,
                storage -> new Entrance(storage, location.passphrase())
                        .prepare(cost)
                        .flatMap(Function.identity())
                        .map(Entrance.Entered::made));
    }

    /** Whether there is a repository that needs a passphrase. Fails if there is something other than a repository. */
    public static Mono<Boolean> isEncrypted(Location location) {
        return onStorage(
                location,
                storage -> Marker.find(storage, true)
                        .map(marker -> marker.key() != null)
                        .defaultIfEmpty(false));
    }

    static <T> Mono<T> onStorage(Location location, Function<Storage, Mono<T>> work) {
        return Mono.using(() -> new CheckedStorage(storageAt(location.text())), work);
    }

    private static Storage storageAt(String location) {
        if (location.isBlank()) {
            throw new ShardkitException("The repository's location is empty. Name a folder.");
        }
        Location.requireMeant(location);
        Matcher url = SCHEME.matcher(location.strip());
        if (!url.matches()) {
            // A shell leaves the tilde alone in --repo=~/backups and inside quotes.
            return new FolderStorage(Path.of(
                    location.startsWith("~/") ? System.getProperty("user.home") + location.substring(1) : location));
        }
        for (StorageProvider provider : ServiceLoader.load(StorageProvider.class)) {
            if (provider.scheme().equalsIgnoreCase(url.group(1))) {
                return provider.open(location.strip());
            }
        }
        throw new ShardkitException("No installed plugin stores repositories at " + url.group(1)
                + "://. Name a folder or an s3:// location, or see docs/plugins.md.");
    }

    private <T> Mono<T> run(Function<Repository, Mono<T>> work) {
        return hold.during(Mono.defer(() -> work.apply(this)));
    }

    /** A backup that is pruned meanwhile is left out. */
    public Mono<Listing> list() {
        Map<String, String> unreadable = Collections.synchronizedMap(new TreeMap<>());
        Mono<Set<String>> folders = Names.in(storage, Layout.DATA).cache();
        return ids().flatMapIterable(Function.identity())
                .flatMap(
                        id -> manifest(id)
                                .delayUntil(manifest ->
                                        storage.size(manifest.contents().name()))
                                .delayUntil(manifest -> manifest.chain().uses().isEmpty()
                                        ? Mono.empty()
                                        : folders.doOnNext(present -> requireUsed(manifest, present)))
                                .onErrorResume(
                                        ShardkitException.class,
                                        e -> Names.gone(storage, id)
                                                .onErrorReturn(ShardkitException.class, false)
                                                .filter(gone -> !gone)
                                                .doOnNext(there -> unreadable.put(id, Words.message(e)))
                                                .then(Mono.empty())),
                        PARALLEL_READS)
                .collectSortedList(Manifest.OLDEST_FIRST)
                .map(backups -> new Listing(backups, unreadable));
    }

    private void requireUsed(Manifest backup, Set<String> folders) {
        for (String used : backup.chain().uses()) {
            if (!folders.contains(used)) {
                throw new ShardkitException("Backup " + backup.id() + " needs the files of backup " + used + ", and "
                        + storage.locate(Layout.data(used)) + " is missing.");
            }
        }
    }

    /** @param backup an id, or its start or end if no other has that; null for the latest */
    public Mono<StoredBackup> open(@Nullable String backup) {
        return find(backup).flatMap(this::contentsOf);
    }

    /** As {@link #open}, without reading its contents. */
    public Mono<Manifest> find(@Nullable String backup) {
        return backup == null || backup.equalsIgnoreCase("latest")
                ? list().map(listing -> listing.latest(toString()))
                : ids().map(ids -> match(backup, ids)).flatMap(this::manifest);
    }

    public Mono<StoredBackup> contentsOf(Manifest manifest) {
        return store.readAll(manifest.contents(), Contents::decode)
                .map(contents -> new StoredBackup(manifest, contents));
    }

    public ScheduleStore schedules() {
        return ScheduleStore.in(storage);
    }

    /** The backups that have a manifest, which is not read. */
    public Mono<Set<String>> committedIds() {
        return Names.in(storage, Layout.BACKUPS);
    }

    public Recordings recordings() {
        return new Recordings(storage, store, hold);
    }

    public Hold hold() {
        return hold;
    }

    /** Fails, naming one, unless all these segments are there at their full length. */
    public Mono<Void> requirePresent(Stream<Segment> segments) {
        return store.requirePresent(segments);
    }

    /** Fails, naming the file, if it is missing or is not what was written. */
    public Flux<Batch> read(Segment segment) {
        return store.read(segment);
    }

    /** A collection's documents. One that has layers is read through once before the first is given. */
    public Flux<Batch> read(StoredCollection collection) {
        return Flux.using(
                () -> new Flattening(this, List.of(collection), JobListener.SILENT),
                flattening -> flattening
                        .run(Sequel.NONE)
                        .flatMapMany(flat -> collection.layered()
                                ? Flux.fromIterable(requireNonNull(flat.get(collection.name())))
                                        .concatMap(State.View::documents, 0)
                                : Flux.fromIterable(collection.segments()).concatMap(this::read, 0)));
    }

    /** Writes one backup. Unless {@code work} commits it, all that it wrote is removed. */
    public <T> Mono<T> write(JobListener listener, Function<BackupWriter, Mono<T>> work) {
        return locks.sweep(listener).then(Mono.defer(() -> {
            BackupWriter writer = new BackupWriter(storage, store, locks);
            return locks.holding(writer.lease(), Mono.defer(() -> work.apply(writer)));
        }));
    }

    /** Where the processes of a team meet. */
    public Board board(String team) {
        return new Board(storage, store, team);
    }

    /** Fails if another prune is running, unless this is a dry run. */
    public <T> Mono<T> prune(boolean dryRun, JobListener listener, Function<Pruner, Mono<T>> work) {
        return Mono.defer(() -> {
            Pruner pruner = new Pruner(this, storage, locks, dryRun, listener);
            return pruner.alone(Mono.defer(() -> work.apply(pruner)));
        });
    }

    Mono<Manifest> manifest(String id) {
        return store.readOne(Layout.manifest(id), stored -> {
            Manifest manifest = Manifest.of(stored);
            if (!manifest.id().equals(id)) {
                throw new Damage("it describes backup " + manifest.id());
            }
            return manifest;
        });
    }

    /** Every backup that was committed and has not been pruned. */
    private Mono<List<String>> ids() {
        return Names.read(storage)
                .flatMap(names -> names.lost(storage)
                        .concatWith(Flux.fromIterable(names.committed()))
                        .collectSortedList());
    }

    /** Whether what was typed is an id's start, or the digits at its end. */
    public static boolean fits(String typed, String id) {
        String part = typed.strip().toLowerCase(Locale.ROOT);
        return !part.isEmpty() && (id.toLowerCase(Locale.ROOT).startsWith(part) || id.endsWith("-" + part));
    }

    /** The one of these ids that {@link #fits}. */
    public String match(String typed, List<String> ids) {
        List<String> matches = ids.stream().filter(id -> fits(typed, id)).toList();
        if (matches.size() == 1) {
            return matches.get(0);
        }
        List<String> newestFirst = (matches.isEmpty() ? ids : matches)
                .stream().sorted(Comparator.reverseOrder()).toList();
        throw new ShardkitException(
                matches.isEmpty()
                        ? this + " has no backup '" + typed + "'. It holds " + Words.some(newestFirst) + "."
                        : "'" + typed + "' fits several backups: " + Words.some(newestFirst) + ".");
    }

    @Override
    public String toString() {
        return storage.locate("");
    }
}
