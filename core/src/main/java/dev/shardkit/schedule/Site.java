package dev.shardkit.schedule;

import dev.shardkit.repository.ScheduleStore;
import dev.shardkit.support.JobListener;
import java.util.function.Function;
import reactor.core.publisher.Mono;

/** The deployment and the repository, as far as a scheduler uses them. */
interface Site {
    /**
     * @param did the task that it turned out to be: an incremental backup can become a full one
     * @param bytes that it added to the repository
     * @param summary a sentence
     */
    record Outcome(Task did, long bytes, String summary) {}

    /** Asks the deployment for its id. */
    Mono<String> identify();

    <T> Mono<T> open(Function<ScheduleStore, Mono<T>> work);

    Mono<Survey> survey(String deployment);

    /** Tells the listener when it has ended, also after a cancellation. */
    Mono<Outcome> run(Task task, JobListener listener);

    /** Gives a notice once it has chosen where to start. */
    Mono<Void> follow(JobListener listener, Mono<?> stop);
}
