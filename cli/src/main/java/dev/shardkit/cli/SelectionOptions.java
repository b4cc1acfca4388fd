package dev.shardkit.cli;

import dev.shardkit.catalog.NamePattern;
import dev.shardkit.catalog.Selection;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import picocli.CommandLine.Option;

/** Which collections. */
final class SelectionOptions {
    @Option(
            names = "--include",
            paramLabel = "NS",
            converter = Converters.ToPattern.class,
            description = "Only this: db, db.collection, or a pattern with *. May be repeated.")
    private List<NamePattern> includes = new ArrayList<>();

    @Option(
            names = "--exclude",
            paramLabel = "NS",
            converter = Converters.ToPattern.class,
            description = "Not this. May be repeated.")
    private List<NamePattern> excludes = new ArrayList<>();

    Selection selection() {
        return new Selection(new LinkedHashSet<>(includes), new LinkedHashSet<>(excludes));
    }
}
