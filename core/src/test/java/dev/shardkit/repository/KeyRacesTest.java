package dev.shardkit.repository;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.support.ShardkitException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Processes that make a repository, or remove passphrases, in many orders of their steps and dying at any. */
class KeyRacesTest {
    private static final int SEEDS = 2000;
    private static final String KEY = "0123456789abcdef";

    @Test
    void makersAgreeOnOneMarkerThatNeverChanges() {
        Set<Boolean> plainWon = new HashSet<>();
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            SteppedStorage storage = new SteppedStorage(random);
            Set<String> markers = new HashSet<>();
            Runnable watch = () -> {
                if (storage.objects.containsKey(Layout.MARKER)) {
                    markers.add(new String(storage.objects.get(Layout.MARKER), UTF_8));
                }
            };
            List<CompletableFuture<Marker>> makers = new ArrayList<>();
            for (int maker = random.nextInt(2, 5); maker > 0; maker--) {
                makers.add(propose(storage, random));
            }
            boolean kills = seed % 2 == 0;
            storage.run(kills ? 25 : 0, watch);
            CompletableFuture<Marker> rerun = propose(storage, random);
            storage.run(0, watch);

            assertThat(markers).as("seed %d", seed).hasSize(1);
            assertThat(rerun).isCompleted();
            assertThat(makers)
                    .filteredOn(maker -> !kills || maker.isDone())
                    .allSatisfy(maker -> assertThat(maker).isCompletedWithValue(rerun.join()));
            assertThat(storage.objects).containsOnlyKeys(Layout.MARKER);
            plainWon.add(rerun.join().key() == null);
        }
        assertThat(plainWon).hasSize(2);
    }

    private static CompletableFuture<Marker> propose(SteppedStorage storage, Random random) {
        Marker own = random.nextInt(5) == 0
                ? Marker.PLAIN
                : new Marker(HexFormat.of().toHexDigits(random.nextLong()));
        return new Claims(storage).agree(own).toFuture();
    }

    @Test
    void removalsNeverTakeTheLastSlot() {
        int removed = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            SteppedStorage storage = new SteppedStorage(random);
            Keyring keyring = new Keyring(storage, KEY);
            List<KeySlot> slots = IntStream.range(0, random.nextInt(2, 4))
                    .mapToObj(KeyRacesTest::slot)
                    .toList();
            slots.forEach(slot -> keyring.store(slot).subscribe());
            storage.run(0, () -> {});

            // Each counts on the next, and some slots have two removers.
            List<CompletableFuture<Boolean>> removals = IntStream.range(0, slots.size() + random.nextInt(2))
                    .mapToObj(n -> keyring.remove(slots.get(n % slots.size()).id(), slots.get((n + 1) % slots.size()))
                            .thenReturn(true)
                            .onErrorReturn(ShardkitException.class, false)
                            .toFuture())
                    .toList();
            boolean kills = seed % 2 == 0;
            storage.run(kills ? 15 : 0, () -> {});

            assertThat(slots).as("seed %d", seed).anyMatch(slot -> storage.objects.containsKey(Layout.key(slot.id())));
            for (int n = 0; n < removals.size(); n++) {
                if (removals.get(n).getNow(false)) {
                    removed++;
                    assertThat(storage.objects)
                            .doesNotContainKey(
                                    Layout.key(slots.get(n % slots.size()).id()));
                }
            }
            if (!kills) {
                assertThat(removals).allMatch(CompletableFuture::isDone);
                assertThat(storage.objects.keySet()).noneMatch(name -> name.contains("removing"));
            }
        }
        assertThat(removed).isGreaterThan(SEEDS / 10);
    }

    private static KeySlot slot(int number) {
        return new KeySlot(
                Integer.toString(number).repeat(KeySlot.ID_DIGITS),
                KEY,
                Instant.EPOCH,
                new Derivation(KeyCost.DEFAULT, KEY.repeat(2)),
                KEY.repeat(11));
    }
}
