package dev.shardkit.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DiskSorterTest {
    private static final HexFormat HEX = HexFormat.of();

    /** From a run for each entry, which takes several passes, to no run at all. */
    @ParameterizedTest
    @ValueSource(longs = {1, 700, 100_000, Long.MAX_VALUE})
    void everyEntryComesBackOnceInTheOrderOfUnsignedBytes(long capacity) {
        Random random = new Random(capacity);
        for (int count : new int[] {0, 1, 2, 513, 3000}) {
            List<DiskSorter.Entry> entries = Stream.generate(() -> new DiskSorter.Entry(bytes(random), bytes(random)))
                    .limit(count)
                    .toList();
            List<DiskSorter.Entry> sorted = new ArrayList<>();
            try (DiskSorter sorter = new DiskSorter(capacity)) {
                entries.parallelStream().forEach(entry -> sorter.add(entry.key(), entry.value()));
                sorter.sorted().forEachRemaining(sorted::add);
            }

            assertThat(sorted.stream().map(entry -> HEX.formatHex(entry.key())).toList())
                    .isSorted();
            assertThat(texts(sorted).equals(texts(entries)))
                    .as("the same %d entries", count)
                    .isTrue();
        }
    }

    @Test
    void aSorterThatWasClosedFailsInsteadOfEndingEarly() {
        DiskSorter sorter = new DiskSorter(1);
        sorter.add(new byte[] {1}, new byte[100_000]);
        Iterator<DiskSorter.Entry> sorted = sorter.sorted();
        sorter.close();

        assertThatThrownBy(sorted::next).isInstanceOf(ShardkitException.class);
    }

    /** Mostly so short that many are equal, and now and then about as long as a file's buffer, or twice that. */
    private static byte[] bytes(Random random) {
        byte[] bytes = new byte
                [random.nextInt(60) > 0 ? random.nextInt(4) : (random.nextInt(1, 3) << 15) + random.nextInt(-9, 9)];
        random.nextBytes(bytes);
        return bytes;
    }

    private static List<String> texts(List<DiskSorter.Entry> entries) {
        return entries.stream()
                .map(entry -> HEX.formatHex(entry.key()) + " " + HEX.formatHex(entry.value()))
                .sorted()
                .toList();
    }
}
