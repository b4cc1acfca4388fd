package dev.shardkit.team;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.cluster.Faults;
import dev.shardkit.repository.Board;
import dev.shardkit.repository.Repository;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Waits;
import dev.shardkit.support.Words;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.bson.BsonDocument;
import reactor.core.publisher.Mono;

/** Does one part of each task that the lead hands out, until the lead has finished the job. */
public final class Worker {
    private final Board board;
    private final Team team;
    private final int part;
    private final BsonDocument subject;
    private final JobListener listener;
    private final Function<Task, Mono<Void>> job;
    private final Pulse lead = new Pulse();
    private final Set<String> handled = ConcurrentHashMap.newKeySet();
    private volatile List<String> open = List.of();

    private Worker(
            Board board,
            Team team,
            int part,
            BsonDocument subject,
            JobListener listener,
            Function<Task, Mono<Void>> job) {
        this.board = board;
        this.team = team;
        this.part = part;
        this.subject = subject;
        this.listener = listener;
        this.job = job;
    }

    /** @param subject must equal the lead's */
    public static Mono<Void> working(
            Repository repository,
            Team team,
            int part,
            BsonDocument subject,
            JobListener listener,
            Function<Task, Mono<Void>> job) {
        team.requirePart(part);
        return new Worker(repository.board(team.name()), team, part, subject, listener, job).run();
    }

    static String sign(int part) {
        return "worker-" + part;
    }

    private Mono<Void> run() {
        listener.phase("Waiting for the lead", 0);
        Mono<Void> beat = Mono.defer(() -> board.post(sign(part), doc("beat", Pulse.beat()), List.of()));
        return beat.then(Mono.firstWithSignal(
                        Waits.until(finished(), Team.GLANCE),
                        Waits.forever(beat.onErrorComplete(), Team.BEAT),
                        Waits.forever(next(), Team.GLANCE.dividedBy(4))))
                .then(board.remove(sign(part)));
    }

    private Mono<Boolean> finished() {
        return board.read(Lead.STATUS)
                .onErrorComplete(ShardkitException.class)
                .map(Board.Post::head)
                .map(status -> {
                    lead.hear(status);
                    boolean finished = Documents.flag(status, "finished");
                    if (finished || lead.beating()) {
                        requireSameJob(status);
                        open = Documents.strings(status, "tasks");
                    }
                    return finished;
                })
                .defaultIfEmpty(false)
                .doOnNext(finished -> {
                    if (!finished && lead.silentFor(team.patience())) {
                        throw new ShardkitException(
                                "The lead of the team '" + team.name() + "' has given no sign of life for "
                                        + team.patience().toSeconds()
                                        + " s. Start it with the same --team and --repo, and run this worker again.");
                    }
                });
    }

    private void requireSameJob(BsonDocument status) {
        if (Documents.number(status, "workers") != team.workers() || !subject.equals(status.get("subject"))) {
            throw new ShardkitException(
                    "The lead of the team '" + team.name()
                            + "' has another command, deployment, selection or number of workers. Give them all the same options, but for --part.");
        }
    }

    private Mono<Void> next() {
        return Mono.defer(() -> Mono.justOrEmpty(
                        open.stream().filter(task -> !handled.contains(task)).findFirst()))
                .doOnNext(handled::add)
                .flatMap(task -> Mono.firstWithSignal(work(task), Waits.until(() -> !open.contains(task), Team.GLANCE))
                        .doOnSuccess(done -> listener.phase("Waiting for the lead", 0)));
    }

    /** A part that cannot be done is given back. The lead then meets the same error, if it is not this machine's own. */
    private Mono<Void> work(String id) {
        String name = Report.name(id, part);
        return board.read(id)
                .zipWith(board.read(name).map(post -> Report.of(part, post)).singleOptional())
                .filter(read -> read.getT2().filter(Report::ended).isEmpty())
                .map(read -> new Task(
                        board, name, read.getT1().records(), read.getT2().orElse(null)))
                .flatMap(task -> Mono.defer(() -> job.apply(task))
                        .onErrorResume(
                                error -> Faults.explain(error) instanceof ShardkitException,
                                error -> Mono.fromRunnable(
                                        () -> listener.notice("Leaving the rest of this part to the lead: "
                                                + Words.message(Faults.explain(error)))))
                        .then(task.end()));
    }
}
