package dev.shardkit.reshard.plan;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.shardkit.bson.Value;
import dev.shardkit.cluster.Shard;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.transfer.Size;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Estimates from a sample, against collections whose truth is known. */
class SampleTest {
    private static final int DOCUMENTS = 1_000_000;
    private static final int DRAWN = 10_000;
    private static final long CHUNK = 128L << 20;
    private static final List<String> SHARDS = List.of("a", "b", "c");

    private final Random random = new Random(1);

    /** The last fifth of the documents is ten times the size of the rest, so holds 5/7 of the bytes. */
    @ParameterizedTest
    @ValueSource(doubles = {0.2, 0.45, 5.0 / 7})
    void weightsUndoTheServersLikingForLargeDocuments(double drawnLarge) {
        List<Sample.Sized> drawn = IntStream.range(0, DRAWN)
                .mapToObj(i -> i < drawnLarge * DRAWN ? sized(i, 1, 1000) : sized(i, 0, 100))
                .toList();

        Sample.Group large = Sample.ofSome(drawn, List.of(), new Size(DOCUMENTS, 280L * DOCUMENTS, 0, 0))
                .groups(ShardKey.parse("k"))
                .get(1);

        assertThat(large.documents()).isCloseTo(200_000, within(2000.0));
        assertThat(large.bytes()).isCloseTo(200e6, within(2e6));
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 2000, 50_000, DOCUMENTS})
    void cardinalityIsEstimatedWithinATenth(int values) {
        Sample sample = sample(id -> id % values);

        assertThat((double) profile("k", sample).cardinality()).isCloseTo(values, within(values / 10.0));
    }

    @Test
    void aValueThatOutgrowsAChunkIsJumboUntilTheKeySplitsIt() {
        Sample sample = sample(id -> id % 4 == 0 ? -1 : id);

        for (String key : List.of("k", "k: hashed")) {
            KeyProfile profile = profile(key, sample);
            assertThat(profile.jumbo()).isOne();
            assertThat(profile.frequent()).singleElement().satisfies(value -> {
                assertThat(value.value()).isEqualTo(doc("k", -1));
                assertThat(value.documents()).isBetween(235_000L, 265_000L);
            });
        }
        assertThat(profile("k, _id", sample).jumbo()).isZero();
    }

    @Test
    void growthIsSeenAtEitherEndAndNotUnderAHash() {
        assertThat(profile("k", sample(id -> id / 20_000)).growth()).isEqualTo(Growth.RISING);
        assertThat(profile("k", sample(id -> -id)).growth()).isEqualTo(Growth.FALLING);
        assertThat(profile("k: hashed", sample(id -> id)).growth()).isEqualTo(Growth.SPREAD);
        assertThat(profile("k", sample(id -> 7)).growth()).isEqualTo(Growth.SPREAD);
        assertThat(profile("k, _id", sample(id -> id % 10)).growth()).isEqualTo(Growth.SPREAD);
        assertThat(profile("k, _id", sample(id -> 7)).growth()).isEqualTo(Growth.RISING);
    }

    @Test
    void hashesAreCutEquallyUnlessOneValueOutweighsThat() {
        ShardKey key = ShardKey.parse("k: hashed, _id: 1");

        Spread even = Spread.plan(key, sample(id -> id).groups(key), List.of(), 0, present());
        Spread skewed = Spread.plan(key, sample(id -> id % 2 == 0 ? -1 : id).groups(key), List.of(), 0, present());

        assertThat(even.asServerDoes()).isTrue();
        assertThat(skewed.asServerDoes()).isFalse();
        assertThat(skewed.shares().values()).hasSize(3).allMatch(share -> Math.abs(share - 1.0 / 3) < 0.01);
    }

    @ParameterizedTest
    @CsvSource({"0, 3, 3", "1, 1, 1", "2, 2, 2", "10, 10, 3", "500, 500, 3"})
    void thereAreAsManyChunksAsAskedFor(int asked, int chunks, int shards) {
        ShardKey key = ShardKey.parse("k");

        Spread spread = Spread.plan(key, sample(id -> id).groups(key), List.of(), asked, present());

        assertThat(spread.starts()).hasSize(chunks);
        assertThat(spread.shares().values()).hasSize(shards).allMatch(share -> Math.abs(share - 1.0 / shards) < 0.01);
    }

    @Test
    void aShardWithoutRoomForItsPartIsNamed() {
        Disk disk = new Disk(Map.of("a", 700L, "b", 800L));

        assertThat(disk.problems(new Size(1, 5000, 0, 1000), Map.of("a", 0.5, "b", 0.5)))
                .singleElement()
                .asString()
                .contains("Shard a", "700 B", "750 B");
    }

    /** Of documents of 1 kB whose {@code _id}s count up, and whose {@code k} follows from that. */
    private Sample sample(IntFunction<Integer> k) {
        return Sample.ofSome(
                random.ints(0, DOCUMENTS)
                        .distinct()
                        .limit(DRAWN)
                        .mapToObj(id -> sized(id, k.apply(id), 1000))
                        .toList(),
                IntStream.range(DOCUMENTS - 200, DOCUMENTS)
                        .mapToObj(id -> sized(id, k.apply(id), 1000).fields())
                        .toList(),
                new Size(DOCUMENTS, 1000L * DOCUMENTS, 0, 0));
    }

    private static Sample.Sized sized(int id, int k, long bytes) {
        return new Sample.Sized(Value.of(raw(doc("_id", id, "k", k))), bytes);
    }

    private static KeyProfile profile(String typed, Sample sample) {
        ShardKey key = ShardKey.parse(typed);
        return KeyProfile.of(key, sample, sample.groups(key), null, CHUNK);
    }

    private static Present present() {
        return new Present(
                SHARDS.stream()
                        .map(name ->
                                new Present.Holding(new Shard(name, name + "/h:1", List.of(), false), Size.NONE, 0, 0))
                        .toList(),
                Present.Balancer.ON,
                CHUNK,
                false);
    }
}
