package dev.shardkit.catalog;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shardkit.routing.ShardKey;
import java.util.List;
import java.util.Set;
import org.bson.RawBsonDocument;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeyChangeTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            a        | key: {a: 1}                                     | false |
            a        | key: {a: 1.0, b: -1}                            | false |
            a        | key: {a: 1}                                     | true  |
            a        | key: {a: 1, b: 1}, unique: true                 | false |
            a        | key: {a: 1, b: 1}                               | true  | a_1_shardKey
            a        | key: {a: -1}                                    | false | a_1_shardKey
            a        | key: {a: 1}, sparse: true                       | false | a_1_shardKey
            a        | key: {a: 1}, partialFilterExpression: {b: 1}    | false | a_1_shardKey
            a        | key: {a: 1}, collation: {locale: 'fr'}          | false | a_1_shardKey
            a        | key: {a: 1, b: 1}, hidden: true                 | false | a_1_shardKey
            a        | key: {a: 1}, hidden: true, unique: true         | false | a_1_shardKey
            a        | key: {a: 1, place: '2dsphere'}                  | false | a_1_shardKey
            a        | key: {a: 1, 'b.$**': 1}                         | false | a_1_shardKey
            a:hashed | key: {a: 1}, unique: true                       | false | a_hashed
            """)
    void anIndexIsAddedOnlyIfNoneCanServe(String key, String index, boolean multikey, String added) {
        Definition after = KeyChange.apply(with(index), ShardKey.parse(key), multikey ? Set.of("a_1") : Set.of());

        assertThat(after.indexes())
                .extracting(Definition::nameOf)
                .isEqualTo(added == null ? List.of("a_1") : List.of("a_1", added));
        assertThat(after.shardKeyIndex().map(Definition::nameOf)).contains(added == null ? "a_1" : added);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            b    | key: {a: 1, b: 1}, unique: true                      | does not start with the key's fields
            a, b | key: {a: 1}, prepareUnique: true                     | does not start with the key's fields
            a    | key: {a: 1}, unique: true, collation: {locale: 'fr'} | has a collation
            a    | key: {a: 1}, hidden: true                            | is hidden
            """)
    void anIndexThatRulesTheKeyOutIsNamed(String key, String index, String why) {
        assertThatThrownBy(() -> KeyChange.apply(with(index), ShardKey.parse(key), Set.of()))
                .hasMessageContainingAll("db.c", "a_1", why);
    }

    private static Definition with(String index) {
        return new Definition(
                Namespace.parse("db.c"),
                Kind.COLLECTION,
                raw(doc()),
                List.of(RawBsonDocument.parse("{name: 'a_1', " + index + "}")),
                null,
                false);
    }
}
