package dev.shardkit.repository;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.bson.Value;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MaskTest {
    /** From one bucket to many, with so many other keys asked for that some get past the filter. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 15, 16, 20_000})
    void aLaterLayerWinsOverEventsAndBothOverTheDocument(int marks) {
        Random random = new Random(marks);
        Map<List<Integer>, Set<Integer>> model = new HashMap<>();
        try (Mask mask = new Mask()) {
            for (int i = 0; i < marks; i++) {
                int collection = random.nextInt(2);
                int id = random.nextInt(marks / 3 + 1);
                int layer = new int[] {1, 2, 300, 40_000, Mask.EVENTS}[random.nextInt(5)];
                mask.add(collection, Value.of(id), layer);
                model.computeIfAbsent(List.of(collection, id), none -> new HashSet<>())
                        .add(layer);
            }
            mask.seal();

            for (int id = 0; id < marks + 100; id++) {
                for (int collection = 0; collection < 3; collection++) {
                    int layer = new int[] {0, 1, 2, 300, 40_000}[random.nextInt(5)];
                    Set<Integer> marked = model.getOrDefault(List.of(collection, id), Set.of());
                    Mask.Fate expected = marked.contains(Mask.EVENTS) ? Mask.Fate.REPLAYED : Mask.Fate.KEPT;
                    if (marked.stream().anyMatch(later -> later > layer && later != Mask.EVENTS)) {
                        expected = Mask.Fate.REPLACED;
                    }
                    assertThat(mask.fate(collection, layer, Value.of(raw(doc("_id", id)))))
                            .isEqualTo(expected);
                }
            }
        }
    }
}
