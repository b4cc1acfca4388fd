package dev.shardkit.bson;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.Test;

class IdKeyTest {
    /** The values in a line are equal, and no two lines are. */
    private static final String CLASSES = """
            0, -0.0, NumberLong(0), NumberDecimal('-0'), NumberDecimal('0E+6000')
            1, 1.0, NumberLong(1), NumberDecimal('1.000')
            -1, -1.0, NumberDecimal('-10E-1')
            1.5, NumberDecimal('1.50')
            0.1
            NumberDecimal('0.1'), NumberDecimal('0.100')
            NumberDecimal('1E-6176')
            9007199254740992, 9007199254740992.0
            9007199254740993, NumberDecimal('9007199254740993')
            9223372036854775807, NumberDecimal('9223372036854775807')
            9223372036854775808.0, NumberDecimal('9223372036854775808')
            -9223372036854775808, -9223372036854775808.0
            1e19, NumberDecimal('10000000000000000000'), NumberDecimal('1E+19')
            NaN, NumberDecimal('NaN'), NumberDecimal('-NaN')
            Infinity, NumberDecimal('Infinity')
            -Infinity, NumberDecimal('-Infinity')
            NumberDecimal('1E+309')
            '1', {$symbol: '1'}
            {$code: '1'}
            ''
            'a'
            'A'
            'a\\u0000'
            null
            false
            true
            MinKey
            MaxKey
            {$date: 1}
            Timestamp(0, 1)
            BinData(0, 'AQ==')
            BinData(5, 'AQ==')
            ObjectId('000000000000000000000001')
            {}
            {a: null}
            {a: undefined}
            {a: {}}
            {a: []}
            {a: 1}, {a: 1.0}
            {a: [1, {b: 2}]}, {a: [1.0, {b: NumberLong(2)}]}
            {a: 1, b: 2}
            {b: 2, a: 1}
            {a: {b: 1}, c: 1}
            {a: {b: 1, c: 1}}
            {'': 1}
            {$code: 'f', $scope: {a: 1}}, {$code: 'f', $scope: {a: 1.0}}
            {$code: 'f', $scope: {a: 2}}
            """;

    @Test
    void equalIdsShareAKeyAndNoOtherKeyStartsWithIt() {
        List<String> keys = new ArrayList<>();
        CLASSES.lines().forEach(line -> {
            Set<String> found = Value.of(RawBsonDocument.parse("{all: [" + line + "]}")).get("all").fields().stream()
                    .map(field -> hex(7, field.value()))
                    .collect(Collectors.toSet());
            assertThat(found).as(line).hasSize(1);
            String key = found.iterator().next();
            assertThat(keys).as(line).noneMatch(other -> other.startsWith(key) || key.startsWith(other));
            keys.add(key);
        });
    }

    @Test
    void keysGoByCollectionAndThenInTheOrderOfIntegersAndObjectIds() {
        Random random = new Random(1);
        List<Value> ids = new ArrayList<>();
        for (int i = 0; i < 500; i++) {
            byte[] objectId = new byte[12];
            random.nextBytes(objectId);
            ids.add(new Value(Types.OBJECT_ID, objectId, 0));
            ids.add(Value.of(random.nextLong() >> random.nextInt(64)));
        }
        ids.sort(Order::compare);

        assertThat(Stream.of(0, 1, 255, 256, 70_000)
                        .flatMap(collection -> ids.stream().map(id -> hex(collection, id)))
                        .toList())
                .isSorted();
        assertThat(IdKey.collection(IdKey.of(70_000, ids.get(0)))).isEqualTo(70_000);
    }

    private static String hex(int collection, Value id) {
        return HexFormat.of().formatHex(IdKey.of(collection, id));
    }
}
