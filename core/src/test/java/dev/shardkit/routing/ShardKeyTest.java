package dev.shardkit.routing;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shardkit.bson.Value;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShardKeyTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "{\"a.b\": 1, \"c\": \"hashed\"}",
                "{'a.b':1,c:'hashed'}",
                " { a.b: 1, c: hashed, } ",
                "a.b,c:HASHED",
                "{\u201ca.b\u201d: 1, c: \u201chashed\u201d}"
            })
    void isReadAsPeopleTypeIt(String typed) {
        assertThat(ShardKey.parse(typed)).hasToString("{\"a.b\": 1, \"c\": \"hashed\"}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "{}", "{a: -1}", "{a: text}", "a b", "{a: 1", "a,a", "a:hashed,b:hashed", "$a", "a..b"})
    void nonsenseIsRefused(String typed) {
        assertThatThrownBy(() -> ShardKey.parse(typed)).hasMessageContaining("is not a shard key");
    }

    @Test
    void aMissingFieldIsNullAndAnArrayIsNoKey() {
        KeyReader reader = new KeyReader(ShardKey.parse("a.b"));

        assertThat(reader.read(Value.of(raw(doc("a", 5))))).hasToString("[null]");
        assertThat(reader.read(Value.of(raw(doc("a", doc("b", 7)))))).hasToString("[7]");
        assertThat(reader.read(Value.of(raw(doc("a", List.of(doc("b", 7))))))).isNull();
    }
}
