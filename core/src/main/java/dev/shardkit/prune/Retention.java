package dev.shardkit.prune;

import static java.util.Objects.requireNonNull;

import dev.shardkit.repository.Manifest;
import java.time.Duration;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.IsoFields;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Which backups to keep of each deployment and selection. One stays if any rule keeps it, and a count of 0 is no rule.
 *
 * @param last the newest so many
 * @param daily the newest of each of so many days. Only days that have a backup count, and so for ISO weeks and months
 * @param window every time this far back stays restorable, and older recordings go. With none, no recording is removed
 * @param zone where days begin
 */
public record Retention(
        int last,
        int daily,
        int weekly,
        int monthly,
        @Nullable Duration window,
        ZoneId zone) {
    private static final Duration LONGEST_WINDOW = Duration.ofDays(36_500);
    private static final Pattern WINDOW_PART = Pattern.compile("(\\d{1,9}) ?(w|d|h|min|s) ?");
    private static final Map<String, Duration> UNITS = Map.of(
            "w", Duration.ofDays(7),
            "d", Duration.ofDays(1),
            "h", Duration.ofHours(1),
            "min", Duration.ofMinutes(1),
            "s", Duration.ofSeconds(1));

    /** @throws IllegalArgumentException if a rule is negative, or if they keep nothing */
    public Retention {
        if (IntStream.of(last, daily, weekly, monthly).anyMatch(count -> count < 0)
                || (window != null && window.isNegative())) {
            throw new IllegalArgumentException("A rule for keeping backups cannot be negative.");
        }
        if (window != null && window.compareTo(LONGEST_WINDOW) > 0) {
            throw new IllegalArgumentException("The window cannot be longer than 100 years.");
        }
        if (IntStream.of(last, daily, weekly, monthly).allMatch(count -> count == 0)
                && (window == null || window.isZero())) {
            throw new IllegalArgumentException("These rules keep no backup. Make at least one of them more than 0.");
        }
    }

    public static Retention ofLast(int last) {
        return new Retention(last, 0, 0, 0, null, ZoneOffset.UTC);
    }

    /**
     * Reads {@code 7d}, {@code 1d12h} or {@code 0}. There is no {@code m}, since who means months by it would keep minutes.
     *
     * @throws IllegalArgumentException with words for the user
     */
    public static Duration parseWindow(String text) {
        String rest = text.strip().toLowerCase(Locale.ROOT);
        if (rest.equals("0")) {
            return Duration.ZERO;
        }
        Duration sum = Duration.ZERO;
        do {
            Matcher part = WINDOW_PART.matcher(rest);
            if (!part.lookingAt()) {
                throw new IllegalArgumentException("'" + text
                        + "' is not a length of time, such as 7d or 1d12h. The units are w, d, h, min and s.");
            }
            sum = sum.plus(requireNonNull(UNITS.get(part.group(2))).multipliedBy(Long.parseLong(part.group(1))));
            rest = rest.substring(part.end());
        } while (!rest.isEmpty());
        return sum;
    }

    /**
     * Why the counts keep each backup that they do.
     *
     * @param series oldest first
     */
    Map<String, List<Reason>> count(List<Manifest> series) {
        Map<String, List<Reason>> kept = new HashMap<>();
        keep(series, Reason.Rule.LAST, last, (backup, rank) -> rank.toString(), kept);
        keep(series, Reason.Rule.DAILY, daily, (backup, rank) -> day(backup).toString(), kept);
        keep(series, Reason.Rule.WEEKLY, weekly, (backup, rank) -> week(day(backup)), kept);
        keep(
                series,
                Reason.Rule.MONTHLY,
                monthly,
                (backup, rank) -> YearMonth.from(day(backup)).toString(),
                kept);
        return kept;
    }

    /** A period can come twice, where clocks go back over midnight. */
    private static void keep(
            List<Manifest> series,
            Reason.Rule rule,
            int count,
            BiFunction<Manifest, Integer, String> period,
            Map<String, List<Reason>> kept) {
        Set<String> seen = new HashSet<>();
        for (int index = series.size() - 1; index >= 0 && seen.size() < count; index--) {
            Manifest backup = series.get(index);
            String name = period.apply(backup, seen.size() + 1);
            if (seen.add(name)) {
                kept.computeIfAbsent(backup.id(), id -> new ArrayList<>()).add(new Reason(rule, name));
            }
        }
    }

    private LocalDate day(Manifest backup) {
        return LocalDate.ofInstant(backup.time(), zone);
    }

    private static String week(LocalDate day) {
        return String.format(
                Locale.ROOT,
                "%d-W%02d",
                day.get(IsoFields.WEEK_BASED_YEAR),
                day.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR));
    }
}
