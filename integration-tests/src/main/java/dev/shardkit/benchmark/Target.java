package dev.shardkit.benchmark;

import static java.util.stream.Collectors.joining;

import java.util.Locale;
import java.util.stream.Stream;

/** A figure to reach, beside what was measured. That is NaN if its commands did not run. */
record Target(String what, double measured, boolean atLeast, double bound, String format) {
    static final String RATIO = "%.2fx";

    static Target memory(String what, double residentBytes) {
        return new Target(what, residentBytes / Report.MB, false, 512, "%.0f MB");
    }

    /** Leaves out the targets whose commands did not run. */
    static String table(Stream<Target> targets) {
        String rows = targets.filter(target -> !Double.isNaN(target.measured()))
                .map(Target::row)
                .collect(joining());
        return rows.isEmpty() ? "" : "| | measured | target | met |\n| --- | --: | --: | --- |\n" + rows;
    }

    private String row() {
        boolean met = atLeast ? measured >= bound : measured <= bound;
        return String.format(
                Locale.ROOT,
                "| %s | " + format + " | %s " + format + " | %s |%n",
                what.replace("|", "\\|"),
                measured,
                atLeast ? "at least" : "at most",
                bound,
                met ? "yes" : "no");
    }
}
