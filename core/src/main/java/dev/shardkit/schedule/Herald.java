package dev.shardkit.schedule;

import dev.shardkit.schedule.Standing.Trouble;
import dev.shardkit.spi.Notifier.Alert;
import dev.shardkit.spi.Notifier.Event;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** Everything that the scheduler says goes through here, and loses its secrets on the way. */
final class Herald {
    private static final int LONGEST_CAUSE = 4000;

    private final Alerting alerting;
    private final JobListener listener;
    private final Time time;
    private final List<Outbox> outboxes;
    private final AtomicLong undelivered = new AtomicLong();

    Herald(Alerting alerting, JobListener listener, Time time, Scheduler threads) {
        this.alerting = alerting;
        this.listener = listener;
        this.time = time;
        this.outboxes = alerting.notifiers().stream()
                .map(notifier -> new Outbox(notifier, time, threads, this::log, undelivered::incrementAndGet))
                .toList();
    }

    void log(String message) {
        listener.notice(alerting.secrets().redact(message));
    }

    /** Fit to be stored and sent. */
    String cause(Throwable error) {
        String text = alerting.secrets()
                .redact(error instanceof ShardkitException ? Words.message(error) : "Unexpected " + error + ".");
        return text.length() > LONGEST_CAUSE ? text.substring(0, LONGEST_CAUSE) + "..." : text;
    }

    /** Every failure is logged. People are told of the first, and then once a day. */
    void failed(String task, String words, @Nullable Trouble before, Trouble now, String outlook) {
        String what = before == null
                ? words + " failed"
                : words + " has failed " + Words.count(now.count(), "time") + " since " + seconds(now.first());
        String detail = now.message() + "\n" + outlook;
        log(capital(what) + ": " + detail);
        if (before == null || now.days() > before.days()) {
            post(alert(Event.FAILURE, task, what, detail));
        }
    }

    void recovered(String task, String words, @Nullable Trouble ended) {
        if (ended != null) {
            String detail =
                    "It had failed " + Words.count(ended.count(), "time") + " since " + seconds(ended.first()) + ".";
            log(capital(words) + " works again. " + detail);
            post(alert(Event.RECOVERY, task, words + " works again", detail));
        }
    }

    /** One attempt for each notifier, which fails if any does. */
    Mono<Void> test() {
        Alert alert = alert(Event.TEST, "test", "this is a test", "Failures and recoveries will be reported here.");
        return Flux.fromIterable(outboxes)
                .index()
                .concatMap(outbox -> outbox.getT2()
                        .attempt(alert)
                        .then(Mono.<String>empty())
                        .onErrorResume(error -> Mono.just(
                                "Notifier " + (outbox.getT1() + 1) + " of " + outboxes.size() + ": " + cause(error))))
                .collectList()
                .filter(failures -> !failures.isEmpty())
                .flatMap(failures -> Mono.error(new ShardkitException(String.join("\n", failures))));
    }

    /** Ends after {@link #close}, when all is delivered. */
    Mono<Void> deliver() {
        return Mono.when(outboxes.stream().map(Outbox::deliver).toList());
    }

    void close() {
        outboxes.forEach(Outbox::close);
    }

    long undelivered() {
        return undelivered.get();
    }

    private Alert alert(Event event, String task, String what, String detail) {
        String name = alerting.secrets().redact(alerting.name());
        return new Alert(event, name, task, seconds(time.now()), "shardkit " + name + ": " + what, detail);
    }

    private void post(Alert alert) {
        outboxes.forEach(outbox -> outbox.post(alert));
    }

    static Instant seconds(Instant time) {
        return time.truncatedTo(ChronoUnit.SECONDS);
    }

    static String capital(String words) {
        return Character.toUpperCase(words.charAt(0)) + words.substring(1);
    }
}
