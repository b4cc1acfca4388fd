package dev.shardkit.schedule;

import static dev.shardkit.bson.Documents.doc;
import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Selection;
import dev.shardkit.repository.ScheduleStore;
import dev.shardkit.support.ShardkitException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.commons.codec.digest.DigestUtils;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Each task's standing, in memory and in the repository. It is kept by the deployment's id and the selection, not by the
 * URI: two deployments that are both {@code localhost} must not take each other's backups for their own.
 */
final class Journal {
    /** A time further ahead comes from a wrong clock, and would hold runs back until it came. */
    private static final Duration SKEW = Duration.ofHours(1);

    private static final String PREFIX = "task-";

    private final Site site;
    private final Time time;
    private final List<Task> tasks;
    private final String selection;
    private final String address;
    private final Map<Task, Standing> standings = new EnumMap<>(Task.class);
    private volatile @Nullable String deployment;
    private volatile boolean identified;

    /** @param begun when a run started that has not reported back */
    private record Entry(
            String deployment,
            String address,
            Standing standing,
            @Nullable Instant begun) {
        static Entry of(BsonDocument stored) {
            return new Entry(
                    Documents.text(stored, "deployment"),
                    Documents.text(stored, "address"),
                    Standing.of(stored),
                    stored.containsKey("begun") ? Standing.time(stored, "begun") : null);
        }
    }

    Journal(ScheduleRequest request, Site site, Time time) {
        this.site = site;
        this.time = time;
        this.tasks = request.tasks();
        this.selection = canonical(request.backup().selection());
        this.address = hash(request.hosts() + "\n" + selection);
    }

    /** None while it has never answered, and the repository knows of none at its address. */
    Optional<String> deployment() {
        return Optional.ofNullable(deployment);
    }

    /** Whether the deployment itself has said which it is. */
    boolean identified() {
        return identified;
    }

    /** Names this deployment and selection. */
    String series() {
        return hash(deployment + "\n" + selection);
    }

    Mono<Void> identify() {
        return site.identify().doOnNext(this::adopt).then();
    }

    private synchronized void adopt(String id) {
        if (deployment != null && !deployment.equals(id)) {
            standings.replaceAll((task, old) -> new Standing(Instant.EPOCH, null, old.trouble(), old.failures()));
        }
        deployment = id;
        identified = true;
    }

    synchronized Standing standing(Task task) {
        return standings.getOrDefault(task, Standing.NEVER);
    }

    /** Gives the standing as it was before. */
    synchronized Standing change(Task task, UnaryOperator<Standing> change) {
        Standing before = standing(task);
        standings.put(task, change.apply(before));
        return before;
    }

    /** Takes in what is stored. Gives the start of each run that is under way, or was killed. */
    Mono<Map<Task, Instant>> load(ScheduleStore store) {
        return Mono.defer(() -> deployment == null ? guess(store) : Mono.empty())
                .thenMany(Flux.fromIterable(tasks))
                .filter(task -> deployment != null)
                .concatMap(task -> load(store, task).map(begun -> Map.entry(task, begun)))
                .collectMap(Map.Entry::getKey, Map.Entry::getValue);
    }

    private Mono<Instant> load(ScheduleStore store, Task task) {
        change(
                task,
                known -> plausible(known.latest()) ? known : new Standing(Instant.EPOCH, null, null, known.failures()));
        return read(store, name(task))
                .filter(entry -> plausible(entry.standing().latest()))
                .doOnNext(entry -> take(task, entry))
                .switchIfEmpty(Mono.defer(() -> seed(store, task)).then(Mono.empty()))
                .mapNotNull(Entry::begun)
                .filter(begun ->
                        plausible(begun) && begun.isAfter(standing(task).latest()));
    }

    private synchronized void take(Task task, Entry entry) {
        if (entry.deployment().equals(deployment)) {
            change(task, known -> known.merge(entry.standing()));
        }
    }

    /** While the deployment is down, the one last seen at its address stands in, so that the figures are there when they matter most. */
    private Mono<Void> guess(ScheduleStore store) {
        return store.names()
                .filter(name -> name.startsWith(PREFIX))
                .concatMap(name -> read(store, name))
                .filter(entry -> entry.address().equals(address))
                .sort(Comparator.comparing(entry -> entry.standing().latest()))
                .takeLast(1)
                .doOnNext(entry -> assume(entry.deployment()))
                .then();
    }

    private synchronized void assume(String id) {
        if (deployment == null) {
            deployment = id;
        }
    }

    /** A task that is new here goes on from the backups that the repository holds. The others count from now. */
    private Mono<Void> seed(ScheduleStore store, Task task) {
        if (task == Task.FOLLOW || !standing(task).neverRan()) {
            return Mono.empty();
        }
        if (!task.isBackup()) {
            change(task, known -> known.merge(Standing.NEVER.covered(time.now())));
            return save(store, task, null);
        }
        return site.survey(requireNonNull(deployment))
                .map(survey -> task == Task.FULL
                        ? new Standing(
                                survey.full() == null
                                        ? Instant.EPOCH
                                        : survey.full().start(),
                                survey.full(),
                                null,
                                0)
                        : new Standing(survey.lastStart(), survey.incremental(), null, 0))
                .filter(found -> !found.neverRan() && plausible(found.since()))
                .doOnNext(found -> change(task, known -> known.merge(found)))
                .then();
    }

    /** Only for the holder of the task's lease. */
    Mono<Void> save(ScheduleStore store, Task task, @Nullable Instant begun) {
        return Mono.defer(() -> {
            if (deployment == null) {
                return Mono.empty();
            }
            BsonDocument stored = doc("deployment", deployment, "address", address, "begun", begun);
            stored.putAll(standing(task).toBson());
            return store.write(name(task), stored);
        });
    }

    /** Damage here must never stop backups. Without its entry, a task goes by the backups themselves. */
    private static Mono<Entry> read(ScheduleStore store, String name) {
        return store.read(name, Entry::of).retry(1).onErrorComplete(ShardkitException.class);
    }

    private boolean plausible(Instant then) {
        return then.isBefore(time.now().plus(SKEW));
    }

    private String name(Task task) {
        return PREFIX + hash(series() + task.key());
    }

    private static String canonical(Selection selection) {
        return doc(
                        "include",
                        selection.includes().stream()
                                .map(Object::toString)
                                .sorted()
                                .toList(),
                        "exclude",
                        selection.excludes().stream()
                                .map(Object::toString)
                                .sorted()
                                .toList())
                .toJson();
    }

    private static String hash(String text) {
        return DigestUtils.sha256Hex(text).substring(0, 16);
    }
}
