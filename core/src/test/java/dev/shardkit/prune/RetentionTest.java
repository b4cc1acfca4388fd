package dev.shardkit.prune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shardkit.bson.Tally;
import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Route;
import dev.shardkit.repository.Chain;
import dev.shardkit.repository.Manifest;
import dev.shardkit.repository.Segment;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The counting rules, against a model that finds the edges of periods from the zone's offsets by itself. */
class RetentionTest {
    /** With changes at midnight, of half an hour, back over midnight, and a day that was skipped. */
    private static final List<ZoneId> ZONES = Stream.of(
                    "UTC",
                    "Europe/Berlin",
                    "America/Sao_Paulo",
                    "America/St_Johns",
                    "Australia/Lord_Howe",
                    "Asia/Kathmandu",
                    "Pacific/Apia",
                    "Pacific/Kiritimati",
                    "Etc/GMT+12")
            .map(ZoneId::of)
            .toList();

    @Test
    void keepsTheNewestOfEachOfTheLatestPeriods() {
        for (int seed = 0; seed < 1000; seed++) {
            Random random = new Random(seed);
            Retention rules = rules(random);
            List<Manifest> series = series(random, rules.zone());
            ToLongFunction<Manifest> day = backup -> Math.floorDiv(
                    backup.time().getEpochSecond()
                            + rules.zone().getRules().getOffset(backup.time()).getTotalSeconds(),
                    86_400);
            // 1 January 1970 was a Thursday.
            ToLongFunction<Manifest> week = backup -> Math.floorDiv(day.applyAsLong(backup) + 3, 7);
            ToLongFunction<Manifest> month = backup -> day.applyAsLong(backup)
                    - LocalDate.ofEpochDay(day.applyAsLong(backup)).getDayOfMonth();

            Map<String, List<Reason>> kept = rules.count(series);

            assertThat(List.of(
                            keptBy(Reason.Rule.LAST, kept),
                            keptBy(Reason.Rule.DAILY, kept),
                            keptBy(Reason.Rule.WEEKLY, kept),
                            keptBy(Reason.Rule.MONTHLY, kept)))
                    .as("seed %d", seed)
                    .isEqualTo(List.of(
                            model(series, series::indexOf, rules.last()),
                            model(series, day, rules.daily()),
                            model(series, week, rules.weekly()),
                            model(series, month, rules.monthly())));
            assertThat(kept).containsKey(series.get(series.size() - 1).id());
        }
    }

    @Test
    void pruningAfterEveryBackupEndsAsPruningOnceDoes() {
        for (int seed = 0; seed < 200; seed++) {
            Random random = new Random(seed);
            Retention rules = rules(random);
            List<Manifest> series = series(random, rules.zone());
            List<Manifest> left = new ArrayList<>();
            for (Manifest backup : series) {
                left.add(backup);
                Set<String> kept = rules.count(left).keySet();
                left.removeIf(each -> !kept.contains(each.id()));
            }
            assertThat(rules.count(left)).as("seed %d", seed).isEqualTo(rules.count(series));
        }
    }

    @Test
    void weeksAreThoseOfIso8601() {
        assertThat(reasons(
                        new Retention(0, 0, 9, 0, null, ZoneOffset.UTC),
                        "2020-12-27T23:59:59Z",
                        "2020-12-28T00:00:00Z",
                        "2021-01-03T23:59:59Z",
                        "2021-01-04T00:00:00Z",
                        "2024-12-30T00:00:00Z"))
                .containsExactly("weekly 2020-W52", "", "weekly 2020-W53", "weekly 2021-W01", "weekly 2025-W01");
    }

    @Test
    void aDayOf25HoursIsOneDay() {
        assertThat(reasons(
                        new Retention(0, 9, 0, 0, null, ZoneId.of("Europe/Berlin")),
                        "2024-10-26T21:59:59Z",
                        "2024-10-26T22:00:00Z",
                        "2024-10-27T22:59:59Z",
                        "2024-10-27T23:00:00Z"))
                .containsExactly("daily 2024-10-26", "", "daily 2024-10-27", "daily 2024-10-28");
    }

    @Test
    void rulesMustKeepSomething() {
        assertThatThrownBy(() -> Retention.ofLast(0)).hasMessageContaining("keep no backup");
        assertThatThrownBy(() -> Shelf.window(0)).hasMessageContaining("keep no backup");
        assertThatThrownBy(() -> new Retention(3, -1, 0, 0, null, ZoneOffset.UTC))
                .hasMessageContaining("negative");
        assertThatThrownBy(() -> Shelf.window(-1)).hasMessageContaining("negative");
    }

    @Test
    void aWindowNeedsAUnitThatCannotBeMistaken() {
        assertThat(Stream.of("2w", "1d12h", " 90 min ", "1D 30s", "0").map(Retention::parseWindow))
                .containsExactly(
                        Duration.ofDays(14),
                        Duration.ofHours(36),
                        Duration.ofMinutes(90),
                        Duration.ofSeconds(86_430),
                        Duration.ZERO);
        assertThat(List.of("", "7", "3m", "3M", "1mo", "-1d", "1.5d", "d", "7dd", "99999999999d"))
                .allSatisfy(text ->
                        assertThatThrownBy(() -> Retention.parseWindow(text)).hasMessageContaining("such as 7d"));
    }

    private static Set<String> model(List<Manifest> series, ToLongFunction<Manifest> period, int count) {
        Map<Long, Integer> newest = new HashMap<>();
        IntStream.range(0, series.size()).forEach(index -> newest.put(period.applyAsLong(series.get(index)), index));
        return newest.values().stream()
                .sorted(Comparator.reverseOrder())
                .limit(count)
                .map(index -> series.get(index).id())
                .collect(Collectors.toSet());
    }

    private static Set<String> keptBy(Reason.Rule rule, Map<String, List<Reason>> kept) {
        return kept.entrySet().stream()
                .filter(entry -> entry.getValue().stream().anyMatch(reason -> reason.rule() == rule))
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    private static List<String> reasons(Retention rules, String... times) {
        List<Manifest> series =
                Stream.of(times).map(Instant::parse).map(RetentionTest::backup).toList();
        Map<String, List<Reason>> kept = rules.count(series);
        return series.stream()
                .map(backup -> kept.getOrDefault(backup.id(), List.of()).stream()
                        .map(Reason::toString)
                        .collect(Collectors.joining()))
                .toList();
    }

    private static Retention rules(Random random) {
        int[] counts = random.ints(4, 0, 8).toArray();
        counts[random.nextInt(4)]++;
        return new Retention(counts[0], counts[1], counts[2], counts[3], null, ZONES.get(random.nextInt(ZONES.size())));
    }

    /** They crowd around a change of the zone's clocks, or a new year, from minutes to months away. */
    private static List<Manifest> series(Random random, ZoneId zone) {
        Instant newYear =
                LocalDate.of(2005 + random.nextInt(20), 1, 1).atStartOfDay(zone).toInstant();
        ZoneOffsetTransition change =
                zone.getRules().nextTransition(newYear.plus(Duration.ofDays(random.nextInt(365))));
        Instant centre = change == null || random.nextInt(3) == 0 ? newYear : change.getInstant();
        double reach = 4 + random.nextDouble() * 3.5;
        return Stream.generate(() -> centre.plusSeconds(
                        (random.nextBoolean() ? 1 : -1) * (long) (Math.pow(10, random.nextDouble() * reach) - 1)))
                .limit(1 + random.nextInt(60))
                .distinct()
                .sorted()
                .map(RetentionTest::backup)
                .toList();
    }

    private static Manifest backup(Instant time) {
        return new Manifest(
                time.toString(),
                Shelf.SHOP,
                Selection.ALL,
                null,
                time,
                time,
                Route.AUTO,
                0,
                Tally.EMPTY,
                false,
                Chain.NONE,
                0,
                List.of(),
                new Segment("", 0, 0, Tally.EMPTY));
    }
}
