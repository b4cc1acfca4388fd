package dev.shardkit.schedule;

import com.mongodb.ReadPreference;
import dev.shardkit.cluster.Route;
import dev.shardkit.prune.Retention;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;

/** Reads the plain values of the schedule's file. */
final class Values {
    private static final List<String> YES = List.of("true", "yes", "on");
    private static final List<String> NO = List.of("false", "no", "off");

    private Values() {}

    static boolean flag(String text) {
        String word = text.toLowerCase(Locale.ROOT);
        if (!YES.contains(word) && !NO.contains(word)) {
            throw new IllegalArgumentException("'" + text + "' is neither true nor false.");
        }
        return YES.contains(word);
    }

    static int count(String text, int least, int most) {
        if (text.matches("0\\d+")) {
            throw new IllegalArgumentException("some tools read " + text + " as octal. Leave out the leading zero.");
        }
        if (!text.matches("\\d{1,9}") || Integer.parseInt(text) < least || Integer.parseInt(text) > most) {
            throw new IllegalArgumentException(
                    "'" + text + "' is not a whole number from " + least + " to " + most + ".");
        }
        return Integer.parseInt(text);
    }

    static Duration span(String text) {
        Duration span = Retention.parseWindow(text);
        if (span.isZero() || span.toDays() > 365) {
            throw new IllegalArgumentException("'" + text + "' is not between a second and a year.");
        }
        return span;
    }

    static ZoneId zone(String text) {
        try {
            return ZoneId.of(text);
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(
                    "'" + text + "' is not a time zone, such as Europe/Berlin or UTC. The nearest is "
                            + Nearest.among(ZoneId.getAvailableZoneIds(), text) + ".",
                    e);
        }
    }

    static Route route(String text) {
        return Route.valueOf(oneOf(text, List.of("auto", "direct", "mongos")).toUpperCase(Locale.ROOT));
    }

    static ReadPreference readPreference(String text) {
        return ReadPreference.valueOf(
                oneOf(text, List.of("primary", "primaryPreferred", "secondary", "secondaryPreferred", "nearest")));
    }

    private static String oneOf(String text, List<String> choices) {
        return choices.stream()
                .filter(text.replaceAll("[-_ ]", "")::equalsIgnoreCase)
                .findFirst()
                .orElseThrow(() ->
                        new IllegalArgumentException("'" + text + "' is none of " + String.join(", ", choices) + "."));
    }
}
