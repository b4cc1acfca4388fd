package dev.shardkit.follow;

import static java.util.Objects.requireNonNull;

import com.mongodb.ReadPreference;
import dev.shardkit.catalog.Catalog;
import dev.shardkit.catalog.Selection;
import dev.shardkit.changes.Change;
import dev.shardkit.changes.ChangeFeed;
import dev.shardkit.changes.Fragments;
import dev.shardkit.changes.Recorder;
import dev.shardkit.changes.Times;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Faults;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.cluster.Topology;
import dev.shardkit.history.History;
import dev.shardkit.repository.Origin;
import dev.shardkit.repository.RecordingWriter;
import dev.shardkit.repository.Repository;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Stop;
import dev.shardkit.support.Words;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** Records a deployment's changes in a repository, so that any time after a backup can be restored. */
public final class Follow {
    private static final Duration SETTLE_PAUSE = Duration.ofSeconds(3);
    private static final Duration STORE_PAUSE = Duration.ofSeconds(5);
    private static final Duration LAST_SETTLE_LIMIT = Duration.ofSeconds(25);
    private static final Duration LAG_WARNING = Duration.ofSeconds(30);
    private static final Duration REMINDER = Duration.ofMinutes(1);
    private static final int EVENT_TOO_LARGE = 7_182_500;

    private final Selection selection;
    private final JobListener listener;
    private final Cluster cluster;
    private final Repository repository;
    private final Mono<Void> ending;
    private final AtomicLong events = new AtomicLong();
    private volatile Start.Loss loss = Start.Loss.NONE;
    private volatile BsonTimestamp settled = Times.EARLIEST;
    private volatile @Nullable String trouble;
    private volatile long toldAt;
    private volatile @Nullable String deployment;

    /** The recording cannot go on, and the next one has to look for its start again. */
    private static final class Broken extends RuntimeException {}

    private Follow(
            Selection selection, JobListener listener, Cluster cluster, Repository repository, Mono<Void> ending) {
        this.selection = selection;
        this.listener = listener;
        this.cluster = cluster;
        this.repository = repository;
        this.ending = ending;
    }

    /**
     * Records until {@code stop} gives a value or completes, and then stores every write acknowledged so far. It sits out
     * the deployment's faults. Cancelling it is as safe as a crash: the next run goes on from what was stored.
     */
    public static Mono<FollowResult> run(FollowRequest request, JobListener listener, Mono<?> stop) {
        return Stop.job(
                listener,
                cancel -> Cluster.using(request.source(), cluster -> {
                    if (cluster.topology() == Topology.STANDALONE) {
                        throw new ShardkitException(
                                cluster
                                        + " is a standalone server, which keeps no record of its changes. Make it a replica set of one member.");
                    }
                    return Repository.creating(
                            request.repository(),
                            repository -> cancel.guard(new Follow(
                                            request.selection(),
                                            listener,
                                            cluster,
                                            repository,
                                            stop.then().cache())
                                    .run()));
                }));
    }

    private Mono<FollowResult> run() {
        Mono<Void> recording = Mono.defer(this::attempt)
                .retryWhen(Retry.from(failures -> failures.concatMap(failure -> sitOut(failure.failure()))));
        Mono<Void> overdue = ending.then(Mono.delay(LAST_SETTLE_LIMIT))
                .then(Mono.error(() -> new ShardkitException("Stopped before the latest changes could be stored"
                        + (hasSettled() ? ": the recording ends at " + Times.describe(settled) : "")
                        + ". The next run goes on from there, while the oplog still has them."
                        + (trouble == null ? "" : "\n" + trouble))));
        return Mono.firstWithSignal(recording, overdue)
                .then(Mono.fromSupplier(() -> new FollowResult(events.get(), settled)));
    }

    private Mono<Long> sitOut(Throwable error) {
        if (error instanceof Broken) {
            return Mono.just(0L);
        }
        // Once it has worked, a server's refusal is more likely to pass than to be a mistake in the command.
        boolean refusal = error instanceof ServerError
                && !ServerError.is(ServerError.UNAUTHORIZED).test(error);
        if (!Faults.passing(error) && !(refusal && hasSettled())) {
            return Mono.error(error);
        }
        waiting(error);
        return Mono.delay(SETTLE_PAUSE);
    }

    private void meet(Origin origin) {
        if (deployment != null && !deployment.equals(origin.id())) {
            listener.notice(cluster + " is another deployment now. The recording of the earlier one ends"
                    + (hasSettled() ? " at " + Times.describe(settled) : "") + ".");
            loss = Start.Loss.NONE;
        }
        deployment = origin.id();
    }

    private Mono<Void> attempt() {
        return Origin.read(cluster)
                .doOnNext(this::meet)
                .flatMap(origin -> History.read(repository)
                        .doOnNext(history ->
                                history.recordings().unreadable().values().forEach(listener::notice))
                        .flatMap(history -> Start.choose(cluster, history, origin, selection, loss))
                        .delayUntil(this::requireMatches)
                        .flatMap(start -> record(origin, start)));
    }

    /** Only for a selection that is new to the repository. A known one may match nothing because of the very drop to record. */
    private Mono<Void> requireMatches(Start start) {
        return start.past()
                        || start.gap() != null
                        || hasSettled()
                        || selection.includes().isEmpty()
                ? Mono.empty()
                : Catalog.read(cluster, ReadPreference.primary(), selection)
                        .doOnNext(catalog -> selection
                                .includes()
                                .forEach(pattern -> Selection.requireMatch(
                                        "--include", pattern, catalog.present(), cluster.toString())))
                        .then();
    }

    private Mono<Void> record(Origin origin, Start start) {
        RecordingWriter writer =
                repository.recordings().begin(origin, selection, start.from(), start.previous(), start.gap());
        Fragments fragments = new Fragments();
        Relevance relevance = new Relevance(selection);
        AtomicBoolean delivered = new AtomicBoolean();
        Mono<Void> announcement = Mono.<Void>fromRunnable(() -> announce(start)).cache();
        Recorder recorder = new Recorder(
                cluster,
                // After a fault, the address may lead to another deployment, or to disks that were put back.
                ChangeFeed.ofCluster(cluster, selection, Relevance.stages()).untilFault(),
                new Recorder.Place(start.from(), null),
                STORE_PAUSE,
                run -> {
                    delivered.set(true);
                    List<Change> changes = fragments.join(run.events()).stream()
                            .filter(relevance::test)
                            .toList();
                    return announcement
                            .then(Clones.marked(cluster, changes))
                            .flatMap(marked -> writer.append(marked, run.end().time()))
                            .doOnSuccess(stored -> events.addAndGet(changes.size()));
                });
        AtomicReference<Origin> known = new AtomicReference<>(origin);
        Mono<Void> settling = Mono.defer(() -> {
            Mono<Boolean> last = Mono.firstWithSignal(
                    ending.thenReturn(true), Mono.delay(SETTLE_PAUSE).thenReturn(false));
            return settle(recorder, writer, known)
                    .then(announcement)
                    .thenMany(last.delayUntil(ends -> settle(recorder, writer, known))
                            .repeat())
                    .any(Boolean::booleanValue)
                    .then();
        });
        return Mono.firstWithSignal(recorder.run(), settling)
                .onErrorMap(error -> whyLost(error) != null && (delivered.get() || start.past()), error -> {
                    loss = new Start.Loss(start.from(), requireNonNull(whyLost(error)));
                    return new Broken();
                });
    }

    private Mono<Void> settle(Recorder recorder, RecordingWriter writer, AtomicReference<Origin> known) {
        Mono<BsonTimestamp> warning = Mono.delay(LAG_WARNING)
                .doOnNext(late -> trouble("The recording is more than " + LAG_WARNING.toSeconds() + " s behind."))
                .then(Mono.never());
        // The recording goes on while a shard is down, or a transaction stays prepared.
        Mono<BsonTimestamp> patient = Mono.defer(recorder::settle)
                .retryWhen(Retry.fixedDelay(Long.MAX_VALUE, SETTLE_PAUSE)
                        .filter(error -> hasSettled())
                        .doBeforeRetry(failure -> waiting(failure.failure())));
        return Mono.firstWithSignal(patient, warning)
                .flatMap(time -> Origin.read(cluster).flatMap(now -> {
                    if (!now.id().equals(deployment)
                            || Start.removedShards(requireNonNull(known.getAndSet(now)), now) != null) {
                        throw new Broken();
                    }
                    return writer.settle(time, now).doOnSuccess(stored -> settled(time));
                }));
    }

    /** None unless reading on from the same place can never work. */
    private static @Nullable String whyLost(Throwable error) {
        if (ServerError.is(EVENT_TOO_LARGE).test(error)) {
            return "a change was too large for the server to send";
        }
        return ServerError.is(ServerError.HISTORY_LOST, ServerError.CHANGE_STREAM_FATAL)
                        .test(error)
                ? "the oplog had lost these changes before follow read them"
                : null;
    }

    private void announce(Start start) {
        if (start.gap() != null) {
            listener.notice("There is a gap before " + Times.describe(start.from()) + ": " + start.gap() + ".");
        }
        listener.notice("Recording the changes to " + selection + " on " + cluster + " from "
                + Times.describe(start.from()) + "."
                + (start.based()
                        ? ""
                        : " No time can be restored from there on until a backup of that selection is taken."));
    }

    private boolean hasSettled() {
        return !settled.equals(Times.EARLIEST);
    }

    private void waiting(Throwable error) {
        trouble("Waiting for " + cluster + ": " + Words.reason(error));
    }

    /** Says so at once, and then now and again for as long as it lasts. */
    private void trouble(String message) {
        if (trouble == null || System.nanoTime() - toldAt > REMINDER.toNanos()) {
            listener.notice(message);
            toldAt = System.nanoTime();
        }
        trouble = message;
    }

    private void settled(BsonTimestamp time) {
        settled = time;
        if (trouble != null) {
            listener.notice("The recording has caught up.");
        }
        trouble = null;
    }
}
