package dev.shardkit.schedule;

import dev.shardkit.schedule.Standing.Trouble;
import dev.shardkit.support.ShardkitException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Reads the repository once a minute, so that the figures show what it holds rather than what this process remembers. */
final class Lookout {
    private static final String TASK = "repository";
    private static final String WORDS = "reading the repository";
    private static final Duration EVERY = Duration.ofMinutes(1);
    private static final Duration EVERY_AT_FIRST = Duration.ofSeconds(10);
    private static final Duration LOOK_LIMIT = Duration.ofMinutes(5);
    private static final int TOLERATED = 2;

    private final Site site;
    private final Journal journal;
    private final Herald herald;
    private final Time time;
    private volatile @Nullable Survey survey;
    private volatile @Nullable Trouble trouble;
    private volatile boolean loaded;
    private volatile boolean wanted;
    private volatile int misses;

    Lookout(Site site, Journal journal, Herald herald, Time time) {
        this.site = site;
        this.journal = journal;
        this.herald = herald;
        this.time = time;
    }

    /** Whether the journal has been read. Until then it is not known what is due. */
    boolean loaded() {
        return loaded;
    }

    /** Whether the last look succeeded. */
    boolean up() {
        return loaded && misses == 0;
    }

    /** From the last look that succeeded. */
    Optional<Survey> survey() {
        return Optional.ofNullable(survey);
    }

    void lookSoon() {
        wanted = true;
    }

    Mono<Void> keepLooking() {
        return Mono.defer(() -> time.pause(loaded ? EVERY : EVERY_AT_FIRST, () -> wanted))
                .then(look())
                .repeat()
                .then();
    }

    /** Never fails. */
    Mono<Void> look() {
        return Mono.defer(() -> {
                    wanted = false;
                    return journal.identified()
                            ? Mono.empty()
                            : journal.identify()
                                    .timeout(EVERY, time.timers())
                                    .doOnError(error -> {
                                        if (!loaded && misses == 0) {
                                            herald.log("The deployment does not answer yet: " + herald.cause(error));
                                        }
                                    })
                                    .onErrorComplete();
                })
                .then(site.open(journal::load))
                .then(Mono.defer(() -> {
                    loaded = true;
                    return journal.deployment().map(site::survey).orElse(Mono.just(Survey.EMPTY));
                }))
                .timeout(
                        LOOK_LIMIT,
                        Mono.error(() ->
                                new ShardkitException("It gave no answer in " + LOOK_LIMIT.toMinutes() + " minutes.")),
                        time.timers())
                .doOnNext(this::saw)
                .doOnError(this::missed)
                .onErrorComplete()
                .then();
    }

    private synchronized void saw(Survey found) {
        survey = found;
        misses = 0;
        herald.recovered(TASK, WORDS, trouble);
        trouble = null;
    }

    /** At the start the cause is more likely a mistake than a blip, and nothing runs until it is mended. */
    private synchronized void missed(Throwable error) {
        misses = misses + 1;
        if (!loaded || misses > TOLERATED) {
            Trouble now = Trouble.after(trouble, time.now(), herald.cause(error));
            herald.failed(
                    TASK,
                    WORDS,
                    trouble,
                    now,
                    loaded ? "It is tried again each minute." : "Nothing runs until that works.");
            trouble = now;
        }
    }
}
