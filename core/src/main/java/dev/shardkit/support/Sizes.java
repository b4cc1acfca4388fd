package dev.shardkit.support;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads sizes as people type them: {@code 50MB}, {@code 1.5 GiB}, {@code 800k/s}. */
public final class Sizes {
    private static final Pattern SIZE = Pattern.compile("(?i)\\s*(\\d+(?:\\.\\d+)?)\\s*(?:([kmgt])(i?))?b?(?:/s)?\\s*");

    private Sizes() {}

    public static long parse(String text) {
        Matcher size = SIZE.matcher(text);
        if (!size.matches() || text.matches(".*[KMGT]i?b.*")) {
            throw new IllegalArgumentException("'" + text + "' is not a number of bytes, such as 50MB or 1.5GiB.");
        }
        int power = size.group(2) == null ? 0 : 1 + "kmgt".indexOf(size.group(2).toLowerCase(Locale.ROOT));
        long bytes = (long) (Double.parseDouble(size.group(1))
                * Math.pow(power > 0 && !size.group(3).isEmpty() ? 1024 : 1000, power));
        if (bytes < 1000) {
            throw new IllegalArgumentException("'" + text + "' is less than 1kB. Give it a unit, as in 50MB.");
        }
        return bytes;
    }
}
