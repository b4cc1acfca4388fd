package dev.shardkit.prune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.shardkit.history.History;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.MemoryStore.Wire;
import dev.shardkit.repository.Repository;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Two jobs, started in either order, each stopped after a random number of its operations, and let go on in either order. */
class RaceTest {
    private static final int ROUNDS = 300;

    private final Shelf start = new Shelf();
    private final Manifest parent = start.incremental(2, start.full(1), 0);
    private final Manifest newest = start.full(3);

    private record Outcome<A, B>(Shelf shelf, Optional<A> first, Optional<B> second) {}

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anIncrementalIsWholeOrNotThere(boolean lapses) {
        Set<List<Boolean>> endings = new HashSet<>();
        race(
                (shelf, wire) -> shelf.incremental(2.5, parent, 0, wire),
                (shelf, wire) -> shelf.prune(parent.id(), wire),
                lapses,
                outcome -> {
                    outcome.shelf().assertWhole();
                    assertThat(outcome.shelf().backups())
                            .containsAll(outcome.first().stream().toList());
                    endings.add(List.of(
                            outcome.first().isPresent(), outcome.second().isPresent()));
                    outcome.shelf().prune(Retention.ofLast(1));
                    outcome.shelf().assertTidy();
                });
        assertThat(endings).contains(List.of(true, lapses), List.of(false, true));
    }

    @Test
    void aReaderThatHasItsHoldReadsToTheEnd() {
        Set<Boolean> endings = new HashSet<>();
        race(
                (shelf, wire) -> Repository.using(
                        shelf.store().location(wire),
                        repository -> repository
                                .hold()
                                .add(List.of(parent), List.of())
                                .then(repository
                                        .open(parent.id())
                                        .flatMapMany(stored -> Flux.fromStream(Shelf.segments(stored)))
                                        .concatMap(repository::read)
                                        .count()
                                        .onErrorMap(AssertionError::new))),
                (shelf, wire) -> shelf.prune(Retention.ofLast(1), wire),
                false,
                outcome -> endings.add(outcome.first().isPresent()));
        assertThat(endings).hasSize(2);
    }

    @Test
    void aListingNeverTakesAPrunedBackupOrRecordingForALostOne() {
        start.record(0, 0.5, 1, 10);
        race(
                (shelf, wire) -> Repository.using(shelf.store().location(wire), History::read),
                (shelf, wire) -> shelf.prune(Shelf.window(1), wire),
                false,
                outcome -> {
                    History history = outcome.first().orElseThrow();
                    assertThat(history.listing().unreadable()).isEmpty();
                    assertThat(history.recordings().unreadable()).isEmpty();
                    assertThat(history.listing().backups()).contains(newest);
                });
    }

    @Test
    void twoPrunesLeaveABackupBetweenThem() {
        start.prune(parent.chain().parent());
        race(
                (shelf, wire) -> shelf.prune(parent.id(), wire),
                (shelf, wire) -> shelf.prune(newest.id(), wire),
                false,
                outcome -> {
                    outcome.shelf().assertWhole();
                    assertThat(outcome.shelf().backups()).isNotEmpty();
                });
    }

    @Test
    void aPruneThatWasTakenForDeadRemovesNothingMore() {
        start.prune(parent.chain().parent());
        Paused<PruneResult> stalled = Paused.before("write removed/.*", wire -> start.prune(parent.id(), wire));
        start.store().lapseLocks(Shelf.MINUTE);
        start.prune(newest.id());

        assertThat(stalled.failure()).contains("lost its lock");
        assertThat(start.backups()).containsExactly(parent);
    }

    /** The prune has chosen the parent's files, and they are all still there when the writer commits. */
    @Test
    void aWriterWhoseLockWasSweptWaitsForThePruneThatRemovesItsParent() {
        Paused<Manifest> writer = Paused.before("write data/.*", wire -> start.incremental(4, parent, 0, wire));
        start.store().lapseLocks(Shelf.MINUTE);
        Paused<PruneResult> prune = Paused.before("delete data/.*/[0-9a-f]+", wire -> start.prune(parent.id(), wire));

        writer.resume();
        prune.finish();

        assertThat(writer.failure()).contains(parent.id(), "were removed while it ran");
        start.assertWhole();
    }

    /** The parent goes between the writer's last check and its manifest. */
    @Test
    void aWriterChecksItsParentAgainAfterItsManifest() {
        Paused<Manifest> writer = Paused.before("write backups/.*", wire -> start.incremental(4, parent, 0, wire));
        start.store().names("backups/" + parent.id()).forEach(start.store()::remove);
        start.store().names("data/" + parent.id()).forEach(start.store()::remove);

        assertThat(writer.failure()).contains("were removed while it ran");
        start.assertWhole();
    }

    @Test
    void aWriterWithoutALockSeesThatItsFolderIsBeingSwept() {
        Paused<Manifest> writer =
                Paused.before("write data/.*/contents", wire -> start.incremental(4, newest, 0, wire));
        start.store().names("locks/").forEach(start.store()::remove);
        Paused<PruneResult> prune = Paused.before("delete data/.*", wire -> start.prune(Retention.ofLast(9), wire));

        assertThat(writer.failure()).contains("were removed while it ran");
        prune.finish();
        start.prune(Retention.ofLast(9));
        start.assertTidy();
    }

    /** Others have counted on its backup meanwhile, and one has built on it. */
    @Test
    void aWriterThatWakesLongAfterItsCommitDestroysNothing() {
        AtomicBoolean committed = new AtomicBoolean();
        Paused<Manifest> writer = Paused.before(
                "read woken",
                wire -> start.incremental(4, newest, 0, (verb, name, step) -> {
                    boolean late = committed.get() && verb.equals("list");
                    committed.compareAndSet(false, verb.equals("write") && name.startsWith("backups/"));
                    return late ? wire.pass("read", "woken", step) : step;
                }));
        start.store().lapseLocks(Shelf.MINUTE);
        Manifest child =
                start.incremental(5, start.prune(Retention.ofLast(1)).kept().get(0), 0);
        start.prune(Retention.ofLast(1));

        writer.finish();

        assertThat(start.backups()).containsExactly(child);
        start.assertTidy();
    }

    /** @param lapses whether the first job's lock runs out while it is stopped */
    private <A, B> void race(
            BiFunction<Shelf, Wire, Mono<A>> first,
            BiFunction<Shelf, Wire, Mono<B>> second,
            boolean lapses,
            Consumer<Outcome<A, B>> check) {
        int firstLength = length(first);
        int secondLength = length(second);
        for (int seed = 0; seed < ROUNDS; seed++) {
            Random random = new Random(seed * 0x9E3779B97F4A7C15L);
            Shelf shelf = start.copy();
            Supplier<Paused<B>> starting =
                    () -> Paused.after(random.nextInt(secondLength + 1), wire -> second.apply(shelf, wire));
            Optional<Paused<B>> early =
                    !lapses && random.nextBoolean() ? Optional.of(starting.get()) : Optional.empty();
            Paused<A> one = Paused.after(random.nextInt(firstLength + 1), wire -> first.apply(shelf, wire));
            if (lapses) {
                shelf.store().lapseLocks(Shelf.MINUTE);
            }
            Paused<B> two = early.orElseGet(starting);
            (random.nextBoolean() ? one : two).resume();
            two.resume();
            Outcome<A, B> outcome = new Outcome<>(shelf, one.finish(), two.finish());
            assertThatCode(() -> check.accept(outcome)).as("seed %d", seed).doesNotThrowAnyException();
        }
    }

    private <T> int length(BiFunction<Shelf, Wire, Mono<T>> job) {
        Paused<T> alone = Paused.after(Integer.MAX_VALUE, wire -> job.apply(start.copy(), wire));
        assertThat(alone.finish()).isPresent();
        return alone.operations();
    }
}
