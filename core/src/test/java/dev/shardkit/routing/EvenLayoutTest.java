package dev.shardkit.routing;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static org.assertj.core.api.Assertions.assertThat;

import dev.shardkit.bson.Value;
import dev.shardkit.cluster.Shard;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EvenLayoutTest {
    private static final ShardKey KEY = ShardKey.parse("k");

    @Test
    void sharesBytesEvenlyWhateverTheOrderAndSizeOfDocuments() {
        for (int seed = 0; seed < 20; seed++) {
            Random random = new Random(seed);
            int shards = 2 + random.nextInt(6);
            // Ascending keys whose documents grow, in a pattern that a fixed stride could fall in step with.
            List<Value> documents = IntStream.range(0, 20_000)
                    .mapToObj(i -> Value.of(
                            raw(doc("k", i % 2 == 0 ? i : -random.nextInt(1_000_000), "pad", "x".repeat(i / 50)))))
                    .toList();

            Map<String, Long> bytes = spread(
                    documents,
                    List.of(),
                    IntStream.range(0, shards).mapToObj(i -> shard("s" + i)).toList());

            double fair = documents.stream().mapToLong(Value::size).sum() / (double) shards;
            assertThat(bytes.values())
                    .as("seed %d", seed)
                    .hasSize(shards)
                    .allMatch(held -> Math.abs(held - fair) < 0.1 * fair);
        }
    }

    @Test
    void zonedKeysStayInTheirZoneAndTheRestMakeUpForThem() {
        List<Value> documents = IntStream.range(0, 9000)
                .mapToObj(i -> Value.of(raw(doc("k", i))))
                .toList();
        List<ZoneRange> zones = List.of(new ZoneRange("eu", raw(doc("k", 2000)), raw(doc("k", 7000))));
        List<Shard> shards = List.of(shard("a", "eu"), shard("b"), shard("c"));

        Map<String, Long> bytes = spread(documents, zones, shards);

        assertThat(bytes.get("a")).isEqualTo(5000L * documents.get(0).size());
        assertThat((double) bytes.get("b") / bytes.get("c")).isBetween(0.85, 1.15);
    }

    @Test
    void oneValueIsNeverSplitAndNoSampleStillGivesALayout() {
        List<Value> same = Collections.nCopies(5000, Value.of(raw(doc("k", 1))));
        List<Shard> shards = List.of(shard("a"), shard("b"));

        assertThat(spread(same, List.of(), shards)).hasSize(1);
        assertThat(EvenLayout.plan(KEY, List.of(), List.of(), shards).spans()).hasSize(1);
    }

    private static Map<String, Long> spread(List<Value> documents, List<ZoneRange> zones, List<Shard> shards) {
        KeySample sample = new KeySample(KEY);
        documents.forEach(sample::add);
        RoutingTable layout = EvenLayout.plan(KEY, sample.keys(), zones, shards);
        KeyReader keys = new KeyReader(KEY);
        return documents.stream()
                .collect(Collectors.groupingBy(
                        document -> layout.owner(keys.read(document)), Collectors.summingLong(Value::size)));
    }

    private static Shard shard(String name, String... zones) {
        return new Shard(name, name + "/localhost:1", List.of(zones), false);
    }
}
