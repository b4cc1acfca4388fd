package dev.shardkit.cli;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.support.JobListener;
import dev.shardkit.support.Words;
import dev.shardkit.team.Team;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import reactor.core.publisher.Mono;

/** For a job on several machines. */
final class TeamOptions {
    @Option(
            names = "--team",
            paramLabel = "NAME",
            description =
                    "Share the job with the processes that are given the same name, which must be new for each job.")
    private @Nullable String name;

    @Option(
            names = "--workers",
            paramLabel = "N",
            converter = Converters.ToCount.class,
            description = "With --team: how many processes there are besides the lead.")
    private @Nullable Integer workers;

    @Option(
            names = "--part",
            paramLabel = "I",
            description = "With --team: 0 for the lead, and 1 to N for the workers. Default: JOB_COMPLETION_INDEX.")
    private @Nullable String part;

    @Option(
            names = "--patience",
            paramLabel = "SECONDS",
            converter = Converters.ToCount.class,
            description = "With --team: how long to wait for a process that gives no sign of life. Default: "
                    + Team.PATIENCE_SECONDS + ".")
    private @Nullable Integer patience;

    interface Working {
        Mono<Void> run(Team team, int part, JobListener listener);
    }

    boolean given() {
        return name != null || workers != null || part != null || patience != null;
    }

    /** Plays this process's role. A worker has no result, and says so itself. */
    <T> Optional<T> run(
            JobCommand command,
            Function<JobListener, Mono<T>> alone,
            BiFunction<Team, JobListener, Mono<T>> lead,
            Working worker) {
        if (!given()) {
            return Optional.of(command.await(alone));
        }
        Team team = team(command);
        String typed = command.required(part, "--part", "JOB_COMPLETION_INDEX").strip();
        int index = typed.matches("\\d{1,5}") ? Integer.parseInt(typed) : Integer.MAX_VALUE;
        if (index > team.workers()) {
            throw command.usage("--part takes 0 for the lead, or a worker's number from 1 to " + team.workers() + ".");
        }
        if (index == 0) {
            return Optional.of(command.await(listener -> lead.apply(team, listener)));
        }
        command.await(listener -> worker.run(team, index, listener).thenReturn(index));
        command.report(
                () -> doc("team", team.name(), "part", index),
                () -> command.console().result("Worker " + index + " is done: the lead has finished the job."));
        return Optional.empty();
    }

    private Team team(JobCommand command) {
        if (name == null || workers == null) {
            throw command.usage("A job on several machines needs --team, --workers and --part.");
        }
        try {
            return new Team(name, workers, Duration.ofSeconds(patience == null ? Team.PATIENCE_SECONDS : patience));
        } catch (IllegalArgumentException e) {
            throw command.usage(Words.message(e));
        }
    }
}
