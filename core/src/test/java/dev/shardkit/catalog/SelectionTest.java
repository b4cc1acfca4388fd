package dev.shardkit.catalog;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shardkit.bson.Value;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SelectionTest {
    @ParameterizedTest
    @CsvSource({
        "shop, shop.orders, true",
        "shop, shop2.orders, false",
        "shop, Shop.orders, false",
        "shop.a.b, shop.a.b, true",
        "shop.a.b, shop.axb, false",
        "*.b, shop.b, true",
        "*.b, shop.a.b, false",
        "s*.a*, shop.a.b, true",
        "shop.a\\*, shop.a*, true",
        "shop.a\\*, shop.ab, false",
        "shop.(a|b), shop.a, false",
        "shop.(a|b), shop.(a|b), true"
    })
    void patternsAreTextWithStars(String pattern, String name, boolean matches) {
        assertThat(NamePattern.parse(pattern).matches(Namespace.parse(name))).isEqualTo(matches);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ".a", "a."})
    void halfANameIsRefused(String pattern) {
        assertThatThrownBy(() -> NamePattern.parse(pattern)).hasMessageContaining("is not a name");
    }

    @Test
    void coversOnlyWhatItMatchesWholly() {
        Selection shop = Selection.including("shop");
        Selection withoutLogs = Selection.of(List.of(), List.of("shop.logs"));

        assertThat(Selection.ALL.covers(withoutLogs)).isTrue();
        assertThat(shop.covers(Selection.including("shop.orders", "shop.a*"))).isTrue();
        assertThat(withoutLogs.covers(Selection.including("bank"))).isTrue();
        assertThat(withoutLogs.covers(Selection.of(List.of(), List.of("shop")))).isTrue();
        assertThat(shop.covers(Selection.ALL)).isFalse();
        assertThat(shop.covers(Selection.including("shop*"))).isFalse();
        assertThat(Selection.including("shop.orders").covers(shop)).isFalse();
        assertThat(withoutLogs.covers(shop)).isFalse();
    }

    @Test
    void spellingAndOrderDoNotMakeAnotherSelection() {
        assertThat(Selection.including("a", "b.*"))
                .isEqualTo(Selection.including("b", "a.*"))
                .isNotEqualTo(Selection.including("a"));
    }

    @Test
    void accountsGoWithAWholeDatabase() {
        Value account = Value.of(raw(doc("db", "shop")));

        assertThat(Selection.including("sh*").coversAccount(account)).isTrue();
        assertThat(Selection.of(List.of(), List.of("shop.tmp")).coversAccount(account))
                .isTrue();
        assertThat(Selection.including("shop.orders").coversAccount(account)).isFalse();
        assertThat(Selection.of(List.of(), List.of("shop")).coversAccount(account))
                .isFalse();
    }
}
