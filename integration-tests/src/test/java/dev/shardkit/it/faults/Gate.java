package dev.shardkit.it.faults;

import java.util.concurrent.atomic.AtomicBoolean;
import reactor.core.publisher.Sinks;

/** A repository that holds a backup's first segment up until it is opened, so that the backup lasts as long as a test needs. */
final class Gate {
    private final Sinks.Empty<Void> opened = Sinks.empty();
    private final AtomicBoolean reached = new AtomicBoolean();
    private final String location;

    Gate(Folder repository) {
        location = FaultyStorage.at(
                repository.root(),
                (name, content) -> name.startsWith("data/") && !name.endsWith("/progress") && !reached.getAndSet(true)
                        ? content.delaySubscription(opened.asMono())
                        : content);
    }

    void awaitReachedBy(Job<?> backup) {
        backup.awaitWhileRunning(reached::get);
    }

    void open() {
        opened.tryEmitEmpty();
    }

    /** The location to back up to. */
    @Override
    public String toString() {
        return location;
    }
}
