package dev.shardkit.changes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.bson.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonTimestamp;
import org.junit.jupiter.api.Test;

class ChangedKeysTest {
    private static BsonTimestamp at(int second) {
        return new BsonTimestamp(second, 0);
    }

    /** A restart follows the feed from doneUpTo, so no event before that time may still be owed a read. */
    @Test
    void neverReportsATimeBeyondAnEventThatIsNotDone() {
        for (int seed = 0; seed < 300; seed++) {
            Random random = new Random(seed);
            ChangedKeys keys = new ChangedKeys(at(1), 1 << 20);
            Map<Value, Integer> owed = new HashMap<>();
            Map<Value, Integer> reading = new HashMap<>();
            List<Value> taken = List.of();
            int now = 1;
            for (int step = 0; step < 200; step++) {
                switch (random.nextInt(5)) {
                    case 0, 1 -> {
                        Value key = Value.of(random.nextInt(8));
                        now += random.nextInt(2);
                        keys.mark(key, at(now), false);
                        owed.putIfAbsent(key, now);
                    }
                    case 2 -> keys.advance(at(++now));
                    case 3 -> {
                        if (taken.isEmpty()) {
                            taken = keys.take();
                            taken.forEach(key -> reading.put(key, owed.remove(key)));
                        }
                    }
                    default -> {
                        Set<Value> failed = taken.stream()
                                .filter(key -> random.nextInt(4) == 0)
                                .collect(Collectors.toSet());
                        keys.doneExcept(failed, at(now), true);
                        failed.forEach(key -> owed.merge(key, reading.get(key), Math::min));
                        reading.clear();
                        taken = List.of();
                    }
                }
                int oldest = Stream.concat(owed.values().stream(), reading.values().stream())
                        .reduce(now, Math::min);
                assertThat(keys.doneUpTo()).as("seed %d", seed).isLessThanOrEqualTo(at(oldest));
            }
            keys.advance(at(++now));
            for (int round = 0; round < 3; round++) {
                keys.take();
                keys.done();
            }
            assertThat(keys.doneUpTo()).as("seed %d", seed).isEqualTo(at(now));
            assertThat(keys.size()).isZero();
        }
    }

    @Test
    void aKeyThatChangesWhileItIsReadIsTakenAgain() {
        ChangedKeys keys = new ChangedKeys(at(1), 1 << 20);
        keys.mark(Value.of(7), at(2), false);
        keys.take();
        keys.mark(Value.of(7), at(3), false);
        keys.done();

        assertThat(keys.take()).containsExactly(Value.of(7));
    }

    @Test
    void aRefusedKeyWaitsForTheOthersAndANewEventClearsItsStrikes() {
        ChangedKeys keys = new ChangedKeys(at(1), 1 << 20);
        Set<Value> seven = Set.of(Value.of(7));
        keys.mark(Value.of(7), at(2), false);
        keys.take();
        keys.doneExcept(seven, at(5), true);
        keys.advance(at(5));
        assertThat(keys.take()).isEmpty();

        keys.advance(at(6));
        assertThat(keys.take()).containsExactlyElementsOf(seven);
        assertThat(keys.doneExcept(seven, at(7), true)).containsEntry(Value.of(7), 2);

        keys.mark(Value.of(7), at(7), false);
        keys.take();
        assertThat(keys.doneExcept(seven, at(8), true)).containsEntry(Value.of(7), 1);
    }

    @Test
    void aWindowHoldsWhatWasOwedAndWhatCameUntilThatIsTooMuch() {
        ChangedKeys keys = new ChangedKeys(at(1), 1000);
        keys.mark(Value.of(1), at(2), false);
        try (ChangedKeys.Window window = keys.watch()) {
            keys.mark(Value.of(2), at(3), false);
            keys.take();
            keys.done();
            assertThat(window.keys()).contains(Set.of(Value.of(1), Value.of(2)));

            IntStream.range(0, 100).forEach(key -> keys.mark(Value.of(key), at(4), false));
            assertThat(window.keys()).isEmpty();
        }
    }

    @Test
    void aWindowOnMovesLeavesOutOtherWrites() {
        ChangedKeys keys = new ChangedKeys(at(1), 1000);
        try (ChangedKeys.Window window = keys.watchMoves()) {
            keys.mark(Value.of(1), at(2), false);
            keys.mark(Value.of(2), at(2), true);
            assertThat(window.keys()).contains(Set.of(Value.of(2)));
        }
    }
}
