package dev.shardkit.spi;

import java.time.Instant;
import reactor.core.publisher.Mono;

/** Tells people that a scheduled task has failed, or works again. */
public interface Notifier {
    /** What {@link java.util.ServiceLoader} finds. */
    interface Provider extends Configurable<Notifier> {}

    enum Event {
        FAILURE,
        RECOVERY,
        /** The operator is trying the notifier out. */
        TEST
    }

    /**
     * None of it is secret. All of it is plain text, which can hold names from the database, and must not be sent as markup.
     *
     * @param schedule the schedule's name
     * @param task {@code full}, {@code incremental}, {@code prune}, {@code follow} or {@code repository}
     * @param title one line
     * @param detail the cause, or what has changed
     */
    record Alert(Event event, String schedule, String task, Instant time, String title, String detail) {}

    /**
     * Makes one attempt. The scheduler limits its time, tries again, and keeps alerts in order. It shows the message of a
     * {@link dev.shardkit.support.ShardkitException}, and only the class of any other error.
     */
    Mono<Void> send(Alert alert);
}
