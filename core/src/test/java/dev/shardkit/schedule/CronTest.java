package dev.shardkit.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CronTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            30 2 * * *    | Europe/Berlin       | 2027-03-27T03:00+01:00 | 2027-03-28T03:00+02:00 2027-03-29T02:30+02:00
            0,30 2 * * *  | Europe/Berlin       | 2027-03-27T03:00+01:00 | 2027-03-28T03:00+02:00 2027-03-29T02:00+02:00
            0 2,3 * * *   | Europe/Berlin       | 2027-03-27T03:00+01:00 | 2027-03-28T03:00+02:00 2027-03-29T02:00+02:00
            30 3 * * *    | Europe/Berlin       | 2027-03-27T04:00+01:00 | 2027-03-28T03:30+02:00
            30 2 * * *    | Europe/Berlin       | 2027-10-30T03:00+02:00 | 2027-10-31T02:30+02:00 2027-11-01T02:30+01:00
            0 2 * * *     | Europe/Berlin       | 2027-10-30T03:00+02:00 | 2027-10-31T02:00+02:00 2027-11-01T02:00+01:00
            30 2 * * *    | Europe/Berlin       | 2027-10-31T02:10+01:00 | 2027-11-01T02:30+01:00
            0 3 * * *     | Europe/Berlin       | 2027-10-30T04:00+02:00 | 2027-10-31T03:00+01:00
            0 * * * *     | Europe/Berlin       | 2027-10-31T01:30+02:00 | 2027-10-31T02:00+02:00 2027-10-31T02:00+01:00 2027-10-31T03:00+01:00
            @daily        | America/Santiago    | 2024-09-07T12:00-04:00 | 2024-09-08T01:00-03:00 2024-09-09T00:00-03:00
            15 2 * * *    | Australia/Lord_Howe | 2024-10-05T12:00+10:30 | 2024-10-06T02:30+11:00 2024-10-07T02:15+11:00
            0 12 * * *    | Pacific/Apia        | 2011-12-29T13:00-10:00 | 2011-12-31T00:00+14:00 2011-12-31T12:00+14:00
            0 0 29 2 *    | UTC                 | 2096-03-01T00:00Z      | 2104-02-29T00:00Z
            0 0 31 * *    | UTC                 | 2027-01-31T00:00Z      | 2027-03-31T00:00Z
            0 1 * * sun   | UTC                 | 2027-01-04T00:00Z      | 2027-01-10T01:00Z
            0 1 * * Sat-Sun | UTC               | 2027-01-04T00:00Z      | 2027-01-09T01:00Z 2027-01-10T01:00Z 2027-01-16T01:00Z
            0 1 * * sun-tue | UTC               | 2027-01-06T00:00Z      | 2027-01-10T01:00Z 2027-01-11T01:00Z 2027-01-12T01:00Z 2027-01-17T01:00Z
            08 09 1 jul * | UTC                 | 2027-01-04T00:00Z      | 2027-07-01T09:08Z
            """)
    void runsAtTheseTimes(String expression, String zone, String after, String expected) {
        Cron cron = Cron.parse(expression, ZoneId.of(zone));
        List<Instant> times =
                Stream.of(expected.split(" ", -1)).map(CronTest::instant).toList();
        assertThat(Stream.iterate(cron.next(instant(after)), cron::next).limit(times.size()))
                .isEqualTo(times);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0 0 2 * * *  | five fields
            0 2 * *      | five fields
            @reboot      | five fields
            60 2 * * *   | is not a minute
            0 24 * * *   | is not an hour
            0 22-1 * * * | is not an hour
            */0 * * * *  | is not a minute
            */90 * * * * | is not a minute
            0 2 0 * *    | is not a day of the month
            0 2 L * *    | is not a day of the month
            0 2 * 13 *   | is not a month
            0 2 * * 8    | is not a weekday
            0 2 * * 1#2  | is not a weekday
            0 2 ? * 1    | is not a day of the month
            0, 2 * * *   | is not a minute
            0 2 30 2 *   | never comes
            0 2 */2 * 1  | disagree
            """)
    void refuses(String expression, String words) {
        assertThatThrownBy(() -> Cron.parse(expression, ZoneOffset.UTC))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(words);
    }

    @Test
    void agreesWithTryingEveryDay() {
        Random random = new Random(5);
        for (int round = 0; round < 600; round++) {
            List<Field> f = List.of(
                    Field.of(random, 0, 59),
                    Field.of(random, 0, 23),
                    Field.of(random, 1, 31),
                    Field.of(random, 1, 12),
                    Field.of(random, 0, 7));
            if ((f.get(2).text + " " + f.get(4).text).matches("\\*/\\d+ (?!\\*$).*|(?!\\* ).* \\*/\\d+")) {
                continue;
            }
            String expression = String.join(" ", f.stream().map(Field::text).toList());
            LocalDateTime after = LocalDateTime.of(2027, 1, 1, 0, 0).plusSeconds(random.nextInt(70_000_000));
            LocalDateTime expected = Stream.iterate(after.toLocalDate(), day -> day.plusDays(1))
                    .filter(day -> matches(f, day))
                    .map(day -> f.get(1).values.stream()
                            .flatMap(hour -> f.get(0).values.stream().map(minute -> day.atTime(hour, minute)))
                            .filter(after::isBefore)
                            .findFirst())
                    .filter(found -> found.isPresent())
                    .findFirst()
                    .orElseThrow()
                    .orElseThrow();
            assertThat(Cron.parse(expression, ZoneOffset.UTC).next(after.toInstant(ZoneOffset.UTC)))
                    .as("%s after %s", expression, after)
                    .isEqualTo(expected.toInstant(ZoneOffset.UTC));
        }
    }

    private static boolean matches(List<Field> f, LocalDate day) {
        int weekday = day.getDayOfWeek().getValue();
        boolean byDate = f.get(2).text.equals("*") || f.get(2).values.contains(day.getDayOfMonth());
        boolean byWeekday = f.get(4).values.contains(weekday) || f.get(4).values.contains(weekday % 7);
        boolean both = f.get(2).text.equals("*") || f.get(4).text.equals("*");
        return f.get(3).values.contains(day.getMonthValue()) && (both ? (byDate && byWeekday) : (byDate || byWeekday));
    }

    private record Field(String text, TreeSet<Integer> values) {
        static Field of(Random random, int least, int most) {
            // Every month has a 28th.
            int from = random.nextInt(least, most == 31 ? 29 : most + 1);
            int to = random.nextInt(from, most + 1);
            int step = random.nextInt(1, most / 2 + 1);
            return switch (random.nextInt(8)) {
                case 0, 1 -> range("*", least, most, 1);
                case 2 -> range("*/" + step, least, most, step);
                case 3 -> range(from + "-" + to, from, to, 1);
                case 4 -> range(from + "-" + to + "/" + step, from, to, step);
                case 5 -> {
                    Field some = range(to + "," + least + "-" + from, least, from, 1);
                    some.values.add(to);
                    yield some;
                }
                default -> range("" + from, from, from, 1);
            };
        }

        static Field range(String text, int from, int to, int step) {
            return new Field(
                    text,
                    new TreeSet<>(IntStream.iterate(from, n -> n <= to, n -> n + step)
                            .boxed()
                            .toList()));
        }
    }

    private static Instant instant(String text) {
        return OffsetDateTime.parse(text).toInstant();
    }
}
