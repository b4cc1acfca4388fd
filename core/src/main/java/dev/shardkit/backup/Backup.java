package dev.shardkit.backup;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.ServerError;
import dev.shardkit.cluster.Topology;
import dev.shardkit.repository.BackupWriter;
import dev.shardkit.repository.Chain;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Origin;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.Segment;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Stop;
import dev.shardkit.support.Waits;
import dev.shardkit.support.Words;
import dev.shardkit.team.Lead;
import dev.shardkit.team.Team;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Stores a deployment as it was at one cluster time. */
public final class Backup {
    private static final int PARALLEL_CHECKS = 2;
    private static final Duration FIRST_SAVE = Duration.ofSeconds(2);
    private static final Duration LONGEST_UNSAVED = Duration.ofSeconds(30);

    private final BackupRequest request;
    private final JobListener listener;
    private final Cluster cluster;
    private final Repository repository;
    private final BackupWriter writer;
    private final @Nullable Lead lead;
    private final Mono<Origin> origin;
    private final List<String> notices = new ArrayList<>();

    private Backup(
            BackupRequest request,
            JobListener listener,
            Cluster cluster,
            Repository repository,
            BackupWriter writer,
            @Nullable Lead lead) {
        this.lead = lead;
        this.request = request;
        this.listener = listener;
        this.cluster = cluster;
        this.repository = repository;
        this.writer = writer;
        this.origin = Origin.read(cluster).cache();
    }

    /**
     * Completes once the backup is durable and listed. If it fails or is cancelled, it leaves nothing behind. If its process
     * is killed, the next backup of the same deployment and selection goes on from what it had finished.
     */
    public static Mono<Manifest> run(BackupRequest request, JobListener listener) {
        return run(request, null, listener);
    }

    /** The same, leaving most of the reading to a {@link BackupWorker} for each of the team's parts. */
    public static Mono<Manifest> lead(BackupRequest request, Team team, JobListener listener) {
        return run(request, team, listener);
    }

    private static Mono<Manifest> run(BackupRequest request, @Nullable Team team, JobListener listener) {
        return Stop.job(
                listener,
                stop -> Repository.creatingLater(
                        request.repository(),
                        opening -> Cluster.using(
                                request.source(),
                                cluster -> opening.flatMap(repository -> Lead.leading(
                                        repository,
                                        team,
                                        teamSubject(cluster, request),
                                        listener,
                                        lead -> repository.write(
                                                listener,
                                                writer -> new Backup(
                                                                request, listener, cluster, repository, writer, lead)
                                                        .write(stop)))))));
    }

    private record Copied(Chain chain, Rounds.Result state) {}

    private Mono<Manifest> write(Stop stop) {
        listener.phase("Taking a snapshot", 0);
        Mono<Copied> copy = interrupted()
                .switchIfEmpty(parent())
                .flatMap(this::buildOn)
                .switchIfEmpty(Mono.defer(() -> copy(Progress.none())))
                .onErrorMap(
                        ServerError.is(ServerError.HISTORY_LOST),
                        error -> new ShardkitException(
                                "The oplog was overwritten before the backup had read the changes in it. Enlarge the oplog (replSetResizeOplog), then run the command again.",
                                error));
        return stop.guard(Mono.zip(copy.delayUntil(copied -> requireSameDeployment()), origin, (copied, from) -> {
                    Rounds.Result state = copied.state();
                    notices.addAll(state.notices());
                    return writer.commit(
                            from,
                            request.selection(),
                            state.time(),
                            state.route(),
                            copied.chain(),
                            state.collections(),
                            List.copyOf(notices));
                }))
                .flatMap(Function.identity());
    }

    private Mono<Void> requireSameDeployment() {
        return Mono.zip(origin, cluster.id(), (then, now) -> then.id().equals(now))
                .filter(same -> !same)
                .flatMap(other -> Mono.error(new ShardkitException(
                        cluster + " became another deployment during the backup. Run the command again.")));
    }

    private Mono<Progress> interrupted() {
        return writer.unfinished()
                .takeOver(
                        first -> origin.map(from -> subject(from, request).equals(first.get("subject"))
                                && (request.incremental()
                                        || Progress.chainOf(first).parent() == null)),
                        listener)
                .flatMap(found -> {
                    Progress progress = Progress.decode(found.progress());
                    List<Segment> taken = progress.segments()
                            .filter(segment -> segment.owner().equals(writer.id()))
                            .toList();
                    long bytes = taken.stream().mapToLong(Segment::size).sum();
                    return writer.requirePresent(progress.segments())
                            .then(readThrough(taken))
                            .then(Mono.fromRunnable(() -> say("Resuming the interrupted backup " + found.id()
                                    + ", which had stored " + Words.size(bytes) + ".")))
                            .thenReturn(progress)
                            .onErrorResume(
                                    ShardkitException.class,
                                    error -> Mono.fromRunnable(() -> say("Cannot resume the interrupted backup "
                                            + found.id() + ": " + error.getMessage())));
                });
    }

    /** Whatever ended the last run may have harmed its files too. */
    private Mono<Void> readThrough(List<Segment> segments) {
        return Mono.fromRunnable(() -> listener.phase(
                        "Checking what was stored",
                        segments.stream()
                                .mapToLong(segment -> segment.tally().bytes())
                                .sum()))
                .thenMany(Flux.fromIterable(segments))
                .flatMap(
                        segment -> repository
                                .read(segment)
                                .doOnNext(batch -> listener.advance(batch.length()))
                                .then(),
                        PARALLEL_CHECKS)
                .then();
    }

    private Mono<Progress> parent() {
        if (!request.incremental()) {
            return Mono.empty();
        }
        return origin.flatMap(from -> Parent.find(request, cluster, from, repository, writer))
                .map(Progress::after)
                .onErrorResume(Parent.None.class, none -> Mono.fromRunnable(() -> sayFull(Words.message(none))));
    }

    /** Gives nothing if the changes since then cannot be known. */
    private Mono<Copied> buildOn(Progress earlier) {
        return copy(earlier)
                .onErrorResume(
                        error -> History.why(error).isPresent(),
                        error -> Mono.fromRunnable(() -> {
                            String why = History.why(error).orElseThrow();
                            if (earlier.chain().parent() == null) {
                                say("Starting over, because " + why + ".");
                            } else {
                                sayFull(why);
                            }
                        }));
    }

    private Mono<Copied> copy(Progress progress) {
        return Mono.firstWithSignal(
                        new Rounds(cluster, request, listener, repository, writer, progress, lead).run(),
                        keepSaving(progress))
                .map(state -> new Copied(progress.chain(), state));
    }

    /** Often at first and then less, so that a crash costs a small part of the work, and so does saving. */
    private <T> Mono<T> keepSaving(Progress progress) {
        long start = System.nanoTime();
        Mono<Void> save = origin.filter(from -> progress.place().isPresent())
                .flatMap(from -> writer.unfinished().save(progress.encode(doc("subject", subject(from, request)))));
        Mono<Long> pause = Mono.defer(() -> Mono.delay(
                Collections.min(List.of(LONGEST_UNSAVED, Duration.ofNanos((System.nanoTime() - start) / 20)))));
        return Mono.delay(FIRST_SAVE).then(Waits.forever(save.then(pause), FIRST_SAVE.dividedBy(2)));
    }

    static Mono<BsonDocument> teamSubject(Cluster cluster, BackupRequest request) {
        return cluster.topology() == Topology.STANDALONE
                ? Mono.error(
                        () -> new ShardkitException(
                                "A team needs the changes to make its backup exact, and a standalone server keeps no record of those. Leave --team out."))
                : Origin.read(cluster).map(from -> subject(from, request));
    }

    private static BsonDocument subject(Origin from, BackupRequest request) {
        return doc(
                "origin",
                from.id(),
                "topology",
                from.topology().name(),
                "include",
                request.selection().includes().stream()
                        .map(Object::toString)
                        .sorted()
                        .toList(),
                "exclude",
                request.selection().excludes().stream()
                        .map(Object::toString)
                        .sorted()
                        .toList());
    }

    private void sayFull(String why) {
        say("Taking a full backup, because " + why + ".");
    }

    private void say(String notice) {
        notices.add(notice);
        listener.notice(notice);
    }
}
