package dev.shardkit.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shardkit.changes.Times;
import java.util.List;
import org.bson.BsonTimestamp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MomentTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "2027-01-04T12:30:00Z",
                "2027-01-04t12:30z",
                " 2027-01-04 12:30:00 UTC\n",
                "2027-01-04\u00a012:30 gmt",
                "20270104T123000Z",
                "2027-01-04T12:30:00.999+00:00",
                "2027-01-04 13:30:00,5+01",
                "2027-01-04T18:00+0530",
                "2027-01-04 04:30:00 -0800",
                "2027-01-04 12:30:00 +0000 UTC",
                "2027-01-04T13:30+01:00[Europe/Berlin]",
                "1799065800:0"
            })
    void readsOneSecondHoweverItIsWritten(String text) {
        assertThat(Moment.parse(text).time()).isEqualTo(new BsonTimestamp(1_799_065_800, 0));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "1799065800:7",
                "1799065800,7",
                "Timestamp(1799065800, 7)",
                "Timestamp({ t: 1799065800, i: 7 })",
                "{\"t\": 1799065800, \"i\": 7}"
            })
    void readsClusterTimes(String text) {
        assertThat(Moment.parse(text).time()).isEqualTo(new BsonTimestamp(1_799_065_800, 7));
    }

    @Test
    void readsWhatItPrints() {
        for (BsonTimestamp time :
                List.of(Times.previous(new BsonTimestamp(1_799_065_800, 0)), new BsonTimestamp(-5, 1))) {
            assertThat(Moment.parse(Times.exact(time)).time()).isEqualTo(time);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "2027-01-04T12:30:00, no time zone",
        "2027-01-04 12:30, 2027-01-04T12:30:00Z",
        "2027-01-04, no time zone",
        "2027-01-04Z, no time of day",
        "2027-01-04 12:30 CST, not a time",
        "12:30, not a time",
        "1799065800, not a time",
        "04/01/2027 12:30Z, not a time",
        "'', not a time",
        "2027-02-30T12:30Z, not a time",
        "2027-01-04T25:30Z, not a time",
        "2027-01-04T12:30+19:00, not a time",
        "1799065800:4294967296, not a time",
        "9999999999:1, not a time",
        "1969-01-01T00:00Z, outside",
        "2200-01-01T00:00Z, outside"
    })
    void refusesWhatItWouldHaveToGuess(String text, String words) {
        assertThatThrownBy(() -> Moment.parse(text))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(words);
    }
}
