package dev.shardkit.reshard.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shardkit.cluster.Shard;
import dev.shardkit.routing.ShardKey;
import dev.shardkit.routing.ZoneRange;
import java.util.List;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ZonesTest {
    private static final List<Shard> SHARDS =
            List.of(new Shard("a", "a/h:1", List.of("eu"), false), new Shard("b", "b/h:2", List.of("us"), false));

    @Test
    void areReadInTheShellsSpellingAndCompletedAsTheServerDoes() {
        List<ZoneRange> zones = Zones.parse("""
                [{zone: 'us', min: {r: "M", n: NumberLong(5)}, max: {r: MaxKey(), n: MaxKey}},
                 {zone: "eu", min: {r: MinKey}, max: {r: "M"}}]
                """);
        ShardKey key = ShardKey.parse("r, n: hashed");

        assertThat(Zones.problems(zones, key, SHARDS)).isEmpty();
        assertThat(Zones.complete(zones, key))
                .extracting(ZoneRange::toTag)
                .containsExactly(
                        BsonDocument.parse("{tag: 'eu', min: {r: MinKey, n: MinKey}, max: {r: 'M', n: MinKey}}"),
                        BsonDocument.parse(
                                "{tag: 'us', min: {r: 'M', n: NumberLong(5)}, max: {r: MaxKey, n: MaxKey}}"));
        assertThat(Zones.parse(" None ")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "eu",
                "[",
                "[1]",
                "{zone: 'eu', min: {r: 1}, max: {r: 2}}",
                "[{zone: 'eu', min: {r: 1}}]",
                "[{zone: 'eu', min: 1, max: 2}]",
                "[{zone: 'eu', min: {r: 1}, max: {r: 2}, more: 1}]",
                "[{zone: 'eu', min: {r: ObjectId('x')}, max: {r: 2}}]",
                "[{zone: 'eu', min: {r: ISODate('x')}, max: {r: 2}}]",
                "[] and more",
                "[] [{zone: 'eu', min: {r: 1}, max: {r: 2}}]"
            })
    void nonsenseIsRefused(String typed) {
        assertThatThrownBy(() -> Zones.parse(typed))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("is not a list of zone ranges");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            r        | [{zone: 'asia', min: {r: 1}, max: {r: 2}}]  | No shard is in the zone asia, only in eu, us
            r, n     | [{zone: 'eu', min: {n: 1}, max: {n: 2}}]    | does not name the key's fields
            r        | [{zone: 'eu', min: {}, max: {r: 2}}]        | does not name the key's fields
            r        | [{zone: 'eu', min: {r: 2}, max: {r: 2.0}}]  | is empty
            r        | [{zone: 'eu', min: {r: 1}, max: {r: [2]}}]  | cannot bound a chunk
            r:hashed | [{zone: 'eu', min: {r: 1}, max: {r: 2}}]    | bounds a hashed field
            r        | [{zone: 'us', min: {r: 4}, max: {r: 9}}, {zone: 'eu', min: {r: 1}, max: {r: 5}}] | overlap
            """)
    void whatTheServerWouldRefuseIsNamed(String key, String zones, String why) {
        assertThat(Zones.problems(Zones.parse(zones), ShardKey.parse(key), SHARDS))
                .singleElement()
                .asString()
                .contains(why);
    }
}
