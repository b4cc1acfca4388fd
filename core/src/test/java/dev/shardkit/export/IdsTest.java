package dev.shardkit.export;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IdsTest {
    /** Each also means the string that it is. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            65A1b2c3d4e5f60718293a4b                      | ObjectId('65a1b2c3d4e5f60718293a4b')
            ObjectId("65a1b2c3d4e5f60718293a4b")          | ObjectId('65a1b2c3d4e5f60718293a4b')
            ObjectId('65a1b2c3d4e5f60718293a4b')          | ObjectId('65a1b2c3d4e5f60718293a4b')
            ObjectId(65a1b2c3d4e5f60718293a4b)            | ObjectId('65a1b2c3d4e5f60718293a4b')
            new ObjectId("65a1b2c3d4e5f60718293a4b")      | ObjectId('65a1b2c3d4e5f60718293a4b')
            {"$oid":"65a1b2c3d4e5f60718293a4b"}           | ObjectId('65a1b2c3d4e5f60718293a4b')
            100000000000000000000000                      | ObjectId('100000000000000000000000'), NumberDecimal('100000000000000000000000')
            -42                                           | NumberLong(-42)
            ` 42 `                                        | NumberLong(42)
            9007199254740993                              | NumberLong('9007199254740993')
            NumberLong("42")                              | NumberLong(42)
            Long("42")                                    | NumberLong(42)
            Decimal128('1.5')                             | NumberDecimal('1.5')
            0.1                                           | 0.1, NumberDecimal('0.1')
            1e999                                         | NumberDecimal('1e999')
            "42"                                          | '42'
            true                                          | true
            null                                          | null
            {a: 1, b: 'x'}                                | {a: 1, b: 'x'}
            {_id: 7}                                      | {_id: 7}, 7
            0e3b7a52-6f1c-4c7e-9d55-0123456789ab          | UUID('0e3b7a52-6f1c-4c7e-9d55-0123456789ab')
            UUID("0e3b7a52-6f1c-4c7e-9d55-0123456789ab")  | UUID('0e3b7a52-6f1c-4c7e-9d55-0123456789ab')
            1970-01-02                                    | {$date: 86400000}
            1970-01-01T01:00:01+01:00                     | {$date: 1000}
            ISODate("1970-01-01T00:00:01.000Z")           | {$date: 1000}
            1970-01-01T00:00:01                           | ``
            2027-13-45                                    | ``
            007                                           | ``
            ann@example.com                               | ``
            ``                                            | ``
            {a: 1                                         | ``
            true, x: 2                                    | ``
            true} x                                       | ``
            """)
    void aTextMeans(String typed, String values) {
        List<BsonValue> expected = new ArrayList<>(BsonArray.parse("[" + values + "]"));
        expected.add(new BsonString(typed));

        assertThat(Ids.meanings(typed)).isEqualTo(expected);
    }
}
