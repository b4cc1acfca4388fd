package dev.shardkit.restore;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Route;
import dev.shardkit.cluster.Servers;
import dev.shardkit.cluster.Shard;
import dev.shardkit.history.Moment;
import dev.shardkit.history.PointInTime;
import dev.shardkit.repository.Repository;
import dev.shardkit.repository.Segment;
import dev.shardkit.repository.State;
import dev.shardkit.repository.StoredBackup;
import dev.shardkit.repository.StoredCollection;
import dev.shardkit.routing.RoutingTable;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Stop;
import dev.shardkit.team.Task;
import dev.shardkit.team.Team;
import dev.shardkit.team.Worker;
import dev.shardkit.transfer.Chunks;
import dev.shardkit.transfer.DirectShards;
import dev.shardkit.transfer.Load;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Loads one part of each collection that {@link Restore#lead} hands out. The lead makes, counts, indexes and swaps them. */
public final class RestoreWorker {
    private final Team team;
    private final int part;
    private final JobListener listener;
    private final Repository repository;
    private final Cluster cluster;
    private final Map<String, Servers> direct;

    private RestoreWorker(
            Team team,
            int part,
            JobListener listener,
            Repository repository,
            Cluster cluster,
            Map<String, Servers> direct) {
        this.team = team;
        this.part = part;
        this.listener = listener;
        this.repository = repository;
        this.cluster = cluster;
        this.direct = direct;
    }

    /**
     * Completes once the lead has finished the restore. Run again after any failure, it keeps the segments that it had loaded.
     *
     * @param request only its repository, target and route count: the lead says what to load
     * @param part from 1
     */
    public static Mono<Void> run(RestoreRequest request, Team team, int part, JobListener listener) {
        return Stop.job(
                listener,
                stop -> Repository.using(
                        request.repository(),
                        repository -> Cluster.using(request.target(), cluster -> {
                            Flux<Shard> shards = cluster.shards()
                                    .filter(all -> request.route() == Route.DIRECT)
                                    .flatMapIterable(Function.identity());
                            return stop.guard(Mono.zip(
                                            subject(cluster),
                                            DirectShards.forWriting(cluster, shards, servers -> Mono.empty()))
                                    .flatMap(ready -> Worker.working(
                                            repository,
                                            team,
                                            part,
                                            ready.getT1(),
                                            listener,
                                            new RestoreWorker(team, part, listener, repository, cluster, ready.getT2())
                                                    ::load)));
                        })));
    }

    static Mono<BsonDocument> subject(Cluster target) {
        return target.id().map(id -> doc("restoreOnto", id));
    }

    private Mono<Void> load(Task task) {
        RawBsonDocument order = task.records().get(0);
        Namespace name = Namespace.parse(Documents.text(order, "source"));
        Moment at = order.get("time") instanceof BsonTimestamp time ? new Moment(time) : null;
        Mono<State> opening = PointInTime.find(repository, Documents.text(order, "backup"), at, Selection.exactly(name))
                .flatMap(point -> point.open(List.of(named(point.backup(), name)), listener));
        return State.using(opening, state -> {
            StoredCollection source = named(state.backup(), name);
            if (!SharedLoad.digests(source).equals(order.get("digests"))) {
                throw new ShardkitException("This worker reads " + name
                        + " otherwise than the lead. Run the same release on all machines.");
            }
            return target(order)
                    .flatMap(target -> load(
                            task, new Loader(cluster, state, direct), SharedLoad.part(source, team, part), target));
        });
    }

    /** The first report goes before any document, so that a rerun knows to expect duplicates. */
    private Mono<Void> load(Task task, Loader loader, List<Segment> segments, Load.Target target) {
        boolean again = task.earlier().isPresent();
        Set<Integer> loaded = task.earlier().map(SharedLoad::loaded).orElseGet(TreeSet::new);
        AtomicBoolean smooth = new AtomicBoolean(!again);
        Mono<Void> report = Mono.defer(() -> task.report(SharedLoad.report(loaded, smooth.get())));
        listener.phase("Loading " + target.shown(), Loader.volume(segments).bytes());
        loaded.forEach(index -> listener.advance(segments.get(index).tally().bytes()));
        int readers = Loader.readers(segments, target);
        int steps = (segments.size() + readers - 1) / readers;
        return report.thenMany(Flux.range(0, steps))
                .map(step -> IntStream.iterate(step, index -> index < segments.size(), index -> index + steps)
                        .boxed()
                        .filter(index -> !loaded.contains(index))
                        .toList())
                .filter(indexes -> !indexes.isEmpty())
                .concatMap(indexes -> loader.load(
                                indexes.stream().map(segments::get).toList(),
                                target,
                                again ? Loader.AGAIN : Load.Manner.ALONE,
                                listener)
                        .doOnNext(firstTry -> {
                            smooth.compareAndSet(true, firstTry);
                            loaded.addAll(indexes);
                        })
                        .then(report))
                .then();
    }

    private Mono<Load.Target> target(RawBsonDocument order) {
        BsonBinary uuid = order.getBinary("uuid");
        Mono<RoutingTable> routing = order.get("key") instanceof RawBsonDocument key
                ? new Chunks(cluster).read(uuid, ShardKey.of(key))
                : Mono.empty();
        return routing.singleOptional()
                .map(table -> new Load.Target(
                        Namespace.parse(Documents.text(order, "shown")),
                        Namespace.parse(Documents.text(order, "stored")),
                        uuid,
                        table.orElse(null),
                        false,
                        Documents.flag(order, "validated")));
    }

    private static StoredCollection named(StoredBackup backup, Namespace name) {
        return backup.collections().stream()
                .filter(each -> each.name().equals(name))
                .findFirst()
                .orElseThrow();
    }
}
