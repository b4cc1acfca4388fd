package dev.shardkit.cli;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** Text in columns. A heading that starts with {@code >} puts its column flush right. */
final class Table {
    /** A longer cell pushes its own row out, rather than all of them. */
    private static final int WIDEST = 60;

    private final List<String> headings;
    private final List<List<String>> rows = new ArrayList<>();

    Table(String... headings) {
        this.headings = List.of(headings);
        rows.add(this.headings.stream().map(heading -> heading.replace(">", "")).toList());
    }

    void add(Object... cells) {
        rows.add(Arrays.stream(cells)
                .map(cell -> Console.printable(
                        cell instanceof Long number ? String.format(Locale.ROOT, "%,d", number) : cell.toString()))
                .toList());
    }

    void print(Console console) {
        int[] widths = IntStream.range(0, headings.size())
                .map(column -> rows.stream()
                        .mapToInt(row -> row.get(column).length())
                        .filter(length -> length <= WIDEST)
                        .max()
                        .orElse(0))
                .toArray();
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < widths.length; column++) {
                String padding =
                        " ".repeat(Math.max(0, widths[column] - row.get(column).length()));
                line.append(
                                headings.get(column).startsWith(">")
                                        ? padding + row.get(column)
                                        : row.get(column) + padding)
                        .append("  ");
            }
            console.result(line.toString().stripTrailing());
        }
    }
}
