package dev.shardkit.backup;

import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.SourceCollection;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Route;
import dev.shardkit.repository.Board;
import dev.shardkit.repository.Repository;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.Stop;
import dev.shardkit.support.Waits;
import dev.shardkit.support.Words;
import dev.shardkit.team.Task;
import dev.shardkit.team.Team;
import dev.shardkit.team.Worker;
import dev.shardkit.transfer.Fallback;
import dev.shardkit.transfer.IdRange;
import dev.shardkit.transfer.ReadOptions;
import dev.shardkit.transfer.Scan;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Mono;

/**
 * Reads one part of a backup that {@link Backup#lead} has planned. It reads whatever is current, as a long backup does
 * once its snapshot is gone, and the lead makes that exact.
 */
public final class BackupWorker {
    private static final Duration REPORTS = Duration.ofSeconds(1);

    private final BackupRequest request;
    private final Team team;
    private final int part;
    private final JobListener listener;
    private final Cluster cluster;
    private final Board board;

    private BackupWorker(
            BackupRequest request, Team team, int part, JobListener listener, Cluster cluster, Board board) {
        this.request = request;
        this.team = team;
        this.part = part;
        this.listener = listener;
        this.cluster = cluster;
        this.board = board;
    }

    /**
     * Completes once the lead has committed the backup. Run again after any failure, it keeps the ranges that it had finished.
     *
     * @param request the same as the lead's
     * @param part from 1
     */
    public static Mono<Void> run(BackupRequest request, Team team, int part, JobListener listener) {
        return Stop.job(
                listener,
                stop -> Cluster.using(
                        request.source(),
                        cluster -> Repository.creating(request.repository(), repository -> {
                            BackupWorker worker = new BackupWorker(
                                    request, team, part, listener, cluster, repository.board(team.name()));
                            return stop.guard(Backup.teamSubject(cluster, request)
                                    .flatMap(subject ->
                                            Worker.working(repository, team, part, subject, listener, worker::read)));
                        })));
    }

    private Mono<Void> read(Task task) {
        RawBsonDocument head = task.records().get(0);
        Parts parts = Parts.decode(task.records());
        task.earlier()
                .ifPresent(earlier -> listener.notice("Going on after the "
                        + Words.size(parts.absorb(earlier.records())) + " that this part had read."));
        parts.limitTo(team, part);
        ReadOptions asked = request.reading();
        ReadOptions reading = asked.withRoute(Route.valueOf(Documents.text(head, "route")))
                .withMaxRate((asked.maxRate() + team.workers() - 1) / team.workers());
        Mono<Void> report = Mono.defer(() -> task.report(parts.report(team, part)));
        return Mono.firstWithSignal(
                        Scan.using(
                                cluster,
                                request.selection(),
                                reading,
                                listener,
                                scan -> read(scan, parts, Documents.text(head, "backup"))),
                        Waits.forever(report, REPORTS))
                .then(report);
    }

    private Mono<Void> read(Scan scan, Parts parts, String backup) {
        Map<Namespace, Holding> planned = parts.holdings().stream()
                .collect(Collectors.toMap(holding -> holding.stored().name(), Function.identity()));
        List<SourceCollection> collections = scan.catalog().collections().stream()
                .filter(collection -> planned.containsKey(collection.name())
                        && planned.get(collection.name()).leadsTo(collection))
                .toList();
        listener.phase("Backing up", scan.estimatedBytes(collections) / team.workers());
        Fallback fallback = new Fallback(loss -> Mono.empty());
        fallback.goLive();
        return scan.read(
                        collections,
                        IdRange.ALL,
                        fallback,
                        collection -> requireNonNull(
                                requireNonNull(planned.get(collection.name())).unfinished()),
                        (collection, batches) -> board.segment(backup, batches))
                .then();
    }
}
