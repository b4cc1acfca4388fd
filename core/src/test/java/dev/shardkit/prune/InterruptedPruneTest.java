package dev.shardkit.prune;

import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.catalog.Selection;
import dev.shardkit.history.PointInTime;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.MemoryStore.Wire;
import dev.shardkit.support.ShardkitException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Mono;

/** Fails the storage at each of a prune's operations in turn. */
class InterruptedPruneTest {
    enum Fault {
        /** It and all after it fail, which leaves what a kill does. */
        KILL,
        ONCE,
        /** It takes effect, and is reported as failed. */
        ANSWER_LOST
    }

    @ParameterizedTest
    @EnumSource
    void whatIsListedIsWholeAndTheNextPruneFinishes(Fault fault) {
        Shelf start = new Shelf();
        start.incremental(2, start.full(1), 0);
        Manifest base = start.incremental(24, start.incremental(23, start.full(22), 1), 0);
        Manifest newest = start.incremental(29, base, 0);
        List<String> recordings = start.record(0, 10, 20, 30);
        Paused.before("write backups/.*", wire -> start.incremental(30, newest, 0, wire));
        start.store().put("data/20200101T000000Z-0badf00d/0123456789abcdef", (byte) 1);
        start.store().lapseLocks(Shelf.MINUTE);

        int operations = Integer.MAX_VALUE;
        for (int at = 0; at < operations; at++) {
            Shelf shelf = start.copy();
            AtomicInteger count = new AtomicInteger();
            shelf.prune(Shelf.window(3), failing(fault, at, count))
                    .onErrorComplete(ShardkitException.class)
                    .block();
            operations = count.get() <= at ? at : operations;

            shelf.assertWhole();
            assertThat(shelf.backups()).as("failed at %d", at).contains(base, newest);
            assertThat(recordings).endsWith(shelf.recordings().toArray(String[]::new));

            shelf.store().lapseLocks(Shelf.MINUTE);
            shelf.prune(Shelf.window(3));
            assertThat(shelf.backups()).containsExactly(base, newest);
            assertThat(shelf.recordings()).containsExactly(recordings.get(2));
            shelf.assertTidy();
        }
        assertThat(operations).isGreaterThan(80);
    }

    @Test
    void aBackupThatAKilledPruneHadMarkedCanStillBeReadAndKept() {
        Shelf shelf = new Shelf();
        Manifest old = shelf.full(1);
        shelf.full(2);
        Paused.before("delete backups/.*", wire -> shelf.prune(old.id(), wire));
        shelf.store().lapseLocks(Shelf.MINUTE);

        shelf.open(repository -> PointInTime.find(repository, old.id(), null, Selection.ALL));
        assertThat(shelf.prune(Retention.ofLast(2)).removed()).isEmpty();
        shelf.assertTidy();
    }

    private static Wire failing(Fault fault, int at, AtomicInteger count) {
        return (verb, name, operation) -> {
            int number = count.getAndIncrement();
            Mono<Object> failure = Mono.error(new ShardkitException("Cannot " + verb + " " + name + "."));
            if (number < at || (number > at && fault != Fault.KILL)) {
                return operation;
            }
            return fault == Fault.ANSWER_LOST ? operation.then(failure) : failure;
        };
    }
}
