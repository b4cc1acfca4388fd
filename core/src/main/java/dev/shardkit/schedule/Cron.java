package dev.shardkit.schedule;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A five-field cron expression in a time zone. A time that the clocks skip runs at the moment they jump. A time that they
 * repeat runs once, unless the expression is for every hour.
 */
public final class Cron {
    private static final CronParser PARSER = new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX));
    private static final List<String> FIELDS = List.of(
            "a minute (0-59)",
            "an hour (0-23)",
            "a day of the month (1-31)",
            "a month (1-12)",
            "a weekday (0-7, sun-sat)");
    private static final String FORM = "Write minute, hour, day of month, month and weekday, as in \"30 2 * * *\".";
    private static final Set<String> EVERY_HOUR = Set.of("*", "*/1", "0-23");
    private static final Map<String, String> NICKNAMES = Map.of(
            "@hourly", "0 * * * *",
            "@daily", "0 0 * * *",
            "@midnight", "0 0 * * *",
            "@weekly", "0 0 * * 0",
            "@monthly", "0 0 1 * *",
            "@yearly", "0 0 1 1 *",
            "@annually", "0 0 1 1 *");

    private final String text;
    private final ZoneId zone;
    private final List<ExecutionTime> alternatives;
    private final boolean everyHour;

    private Cron(String text, ZoneId zone, List<ExecutionTime> alternatives, boolean everyHour) {
        this.text = text;
        this.zone = zone;
        this.alternatives = alternatives;
        this.everyHour = everyHour;
    }

    /** @throws IllegalArgumentException if it is not an expression, or names a day that never comes */
    public static Cron parse(String expression, ZoneId zone) {
        String text = expression.replaceAll("[\\s\\h]+", " ").strip();
        List<String> fields = List.of(
                NICKNAMES.getOrDefault(text.toLowerCase(Locale.ROOT), text).split(" ", -1));
        if (fields.size() != FIELDS.size()) {
            throw new IllegalArgumentException("'" + text + "' is not a cron expression of five fields. " + FORM);
        }
        for (int i = 0; i < fields.size(); i++) {
            requireField(fields.get(i), i);
        }
        Cron cron = new Cron(text, zone, alternatives(fields), EVERY_HOUR.contains(fields.get(1)));
        if (cron.onTheWall(LocalDateTime.of(2000, 1, 1, 0, 0)).isEmpty()) {
            throw new IllegalArgumentException("'" + text + "' names a day that never comes.");
        }
        return cron;
    }

    /** The library's own messages do not say which field is wrong. */
    private static void requireField(String field, int index) {
        String[] alone = {"*", "*", "*", "*", "*"};
        alone[index] = field;
        try {
            times(alone);
        } catch (RuntimeException e) {
            throw new IllegalArgumentException("'" + field + "' is not " + FIELDS.get(index) + ". " + FORM, e);
        }
    }

    /** With both day fields set, a day that fits either one counts. */
    private static List<ExecutionTime> alternatives(List<String> f) {
        if (f.get(2).equals("*") || f.get(4).equals("*")) {
            return List.of(times(f.toArray(String[]::new)));
        }
        if (f.get(2).startsWith("*") || f.get(4).startsWith("*")) {
            throw new IllegalArgumentException(
                    "Cron programs disagree on a step in one day field beside a value in the other. Put * in one of the two.");
        }
        return List.of(
                times(f.get(0), f.get(1), f.get(2), f.get(3), "*"), times(f.get(0), f.get(1), "*", f.get(3), f.get(4)));
    }

    private static ExecutionTime times(String... fields) {
        // The library takes the name for 7, from which no range can start.
        String expression = String.join(" ", fields).replaceAll("(?i)sun-", "0-");
        return ExecutionTime.forCron(PARSER.parse(expression).validate());
    }

    public ZoneId zone() {
        return zone;
    }

    /** The first run that is later than this. It goes through the zone's stretches of one offset in turn. */
    public Instant next(Instant after) {
        ZoneRules rules = zone.getRules();
        Instant from = after.truncatedTo(ChronoUnit.SECONDS).plusSeconds(1);
        while (true) {
            ZoneOffset offset = rules.getOffset(from);
            LocalDateTime start = LocalDateTime.ofInstant(from, offset);
            ZoneOffsetTransition begun = rules.previousTransition(from.plusSeconds(1));
            if (begun != null && begun.isGap() && begun.getInstant().equals(from)) {
                if (first(begun.getDateTimeBefore()).isBefore(start)) {
                    return from;
                }
            } else if (begun != null && !everyHour && start.isBefore(begun.getDateTimeBefore())) {
                start = begun.getDateTimeBefore();
            }
            Instant found = first(start).toInstant(offset);
            ZoneOffsetTransition end = rules.nextTransition(from);
            if (end == null || found.isBefore(end.getInstant())) {
                return found;
            }
            from = end.getInstant();
        }
    }

    private LocalDateTime first(LocalDateTime from) {
        return onTheWall(from).orElseThrow();
    }

    /** The first match at or after a reading of the clock. The library is asked in UTC, where no hour is odd. */
    private Optional<LocalDateTime> onTheWall(LocalDateTime from) {
        ZonedDateTime before =
                from.minusSeconds(1).truncatedTo(ChronoUnit.MINUTES).atZone(ZoneOffset.UTC);
        return alternatives.stream()
                .flatMap(times -> times.nextExecution(before).stream())
                .map(ZonedDateTime::toLocalDateTime)
                .min(Comparator.naturalOrder());
    }

    @Override
    public String toString() {
        return text;
    }
}
