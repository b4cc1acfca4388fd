package dev.shardkit.schedule;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Finds what was meant. */
final class Nearest {
    /** Words that other tools use, which spelling would not lead from. */
    private static final Map<String, String> SYNONYMS = Map.of(
            "schedule",
            "cron",
            "at",
            "cron",
            "backup",
            "full",
            "retention",
            "prune",
            "tz",
            "time-zone",
            "port",
            "listen",
            "metrics",
            "prometheus",
            "pitr",
            "follow");

    private Nearest() {}

    static String among(Collection<String> choices, String typed) {
        String word = plain(SYNONYMS.getOrDefault(typed, typed));
        return choices.stream()
                .min(Comparator.comparing((String choice) -> distance(word, plain(choice)))
                        .thenComparing(Comparator.naturalOrder()))
                .orElseThrow();
    }

    /** @param keys what each section may hold, by its name */
    static String explainKey(String key, String section, Map<String, List<String>> keys) {
        List<String> valid = requireNonNull(keys.get(section));
        if (valid.contains(key + "-env")) {
            return "A secret does not belong in this file. Use " + key + "-file or " + key + "-env.";
        }
        for (Map.Entry<String, List<String>> other : keys.entrySet()) {
            if (other.getValue().contains(key)) {
                return key + " belongs "
                        + (other.getKey().equals(Section.TOP) ? "at the top level" : "under " + other.getKey())
                        + ". Check its indentation.";
            }
        }
        // Anything that does not look like a key may be the start of a secret.
        return "Unknown key" + (key.matches("[A-Za-z_. -]{1,32}") ? " '" + key + "'" : "")
                + (section.equals(Section.TOP) ? "" : " under " + section) + "."
                + (valid.isEmpty() ? "" : " The nearest valid key is '" + among(valid, key) + "'.");
    }

    /** One that holds the other, as repository does repo, is as near as a slip of one letter. */
    private static double distance(String a, String b) {
        int edits = LevenshteinDistance.getDefaultInstance().apply(a, b);
        return a.length() > 2 && (a.contains(b) || b.contains(a)) ? Math.min(edits, 1 + edits / 100.0) : edits;
    }

    private static String plain(String word) {
        return word.toLowerCase(Locale.ROOT).replaceAll("[-_. ]", "");
    }
}
