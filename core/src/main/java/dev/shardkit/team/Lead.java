package dev.shardkit.team;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.repository.Board;
import dev.shardkit.repository.Repository;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.Permits;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Waits;
import dev.shardkit.support.Words;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** Hands tasks to the workers. Whatever they leave undone is the caller's to do, so a job never depends on one. */
public final class Lead {
    static final String STATUS = "lead";

    private final Board board;
    private final Team team;
    private final BsonDocument subject;
    private final JobListener listener;
    private final String run = Words.randomHex(16);
    private final List<String> tasks = new CopyOnWriteArrayList<>();
    private final List<Pulse> pulses;
    private final Set<Integer> missed = ConcurrentHashMap.newKeySet();

    private final Permits posting = new Permits(1);
    private volatile boolean replaced;

    private Lead(Board board, Team team, BsonDocument subject, JobListener listener) {
        this.board = board;
        this.team = team;
        this.subject = subject;
        this.listener = listener;
        this.pulses = Stream.generate(Pulse::new).limit(team.workers()).toList();
    }

    /**
     * Does the work, and then sends the workers home. If it fails, they wait for the lead to be run again.
     *
     * @param team none to do it alone, with no lead
     * @param subject what the job is, which each worker checks against its own options
     *
     */
    public static <T> Mono<T> leading(
            Repository repository,
            @Nullable Team team,
            Mono<BsonDocument> subject,
            JobListener listener,
            Function<@Nullable Lead, Mono<T>> work) {
        return team == null
                ? work.apply(null)
                : subject.flatMap(known -> new Lead(repository.board(team.name()), team, known, listener).during(work));
    }

    private <T> Mono<T> during(Function<@Nullable Lead, Mono<T>> work) {
        return begin().then(Mono.defer(() -> Mono.firstWithSignal(
                        work.apply(this),
                        Waits.forever(beat().onErrorComplete(), Team.BEAT),
                        Waits.forever(listen(), Team.BEAT))))
                .delayUntil(result -> end());
    }

    public Team team() {
        return team;
    }

    /** Gives each report again and again, until every part has ended or its worker has been silent for too long. */
    public Flux<Report> share(List<? extends BsonDocument> task) {
        String id = Words.randomHex(16);
        return Flux.using(
                () -> id,
                same -> board.post(id, doc(), task)
                        .then(Mono.fromRunnable(() -> tasks.add(id)))
                        .then(beat())
                        .thenMany(Flux.range(1, team.workers()).flatMap(part -> follow(id, part), team.workers())),
                tasks::remove);
    }

    private Flux<Report> follow(String task, int part) {
        return requireLeading()
                .then(board.read(Report.name(task, part)).onErrorComplete(ShardkitException.class))
                .map(post -> Report.of(part, post))
                .delaySubscription(Team.GLANCE)
                .repeat(() -> !missing(part))
                .takeUntil(Report::ended);
    }

    private boolean missing(int part) {
        boolean silent = pulses.get(part - 1).silentFor(team.patience());
        if (silent && missed.add(part)) {
            listener.notice("Worker " + part + " has given no sign of life for "
                    + team.patience().toSeconds() + " s, so the lead does its part.");
        }
        return silent;
    }

    private Mono<Void> begin() {
        return board.sweepOthers()
                .then(board.read(STATUS))
                .filter(status -> Documents.flag(status.head(), "finished"))
                .flatMap(status -> Mono.error(new ShardkitException("The team '" + team.name()
                        + "' has finished its job already. Give each job a new name with --team.")))
                .then(post(false));
    }

    private Mono<Void> beat() {
        return board.read(STATUS)
                .filter(status -> !Documents.text(status.head(), "run").equals(run))
                .doOnNext(another -> replaced = true)
                .then(Mono.defer(() -> replaced ? Mono.empty() : post(false)));
    }

    /** The workers follow the lead that started last. */
    private Mono<Void> requireLeading() {
        return Mono.defer(() -> replaced
                ? Mono.error(new ShardkitException(
                        "Another lead has taken over the team '" + team.name() + "'. Let that one finish."))
                : Mono.empty());
    }

    private Mono<Void> listen() {
        return Flux.range(1, team.workers())
                .flatMap(part -> board.read(Worker.sign(part))
                        .doOnNext(sign -> pulses.get(part - 1).hear(sign.head()))
                        .onErrorComplete())
                .then();
    }

    /** The job is done whatever happens here, so it does not fail. */
    private Mono<Void> end() {
        return post(true)
                .retryWhen(Retry.fixedDelay(2, Team.BEAT))
                .then(board.clearExcept(STATUS))
                .onErrorResume(error -> Mono.fromRunnable(() ->
                        listener.notice("The workers may not learn that the job is done: " + Words.message(error))));
    }

    private Mono<Void> post(boolean finished) {
        return posting.with(Mono.defer(() -> board.post(
                STATUS,
                doc(
                        "run",
                        run,
                        "beat",
                        Pulse.beat(),
                        "subject",
                        subject,
                        "workers",
                        team.workers(),
                        "tasks",
                        List.copyOf(tasks),
                        "finished",
                        finished),
                List.of())));
    }
}
