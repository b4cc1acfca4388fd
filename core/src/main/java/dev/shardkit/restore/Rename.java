package dev.shardkit.restore;

import dev.shardkit.catalog.NamePattern;
import dev.shardkit.catalog.Namespace;
import java.util.List;

/** {@code FROM=TO}, where each {@code *} on the right takes what the one in its place on the left matched. */
public record Rename(NamePattern from, NamePattern to) {
    public Rename {
        if (from.stars() != to.stars()) {
            throw new IllegalArgumentException(
                    "'" + from + "=" + to
                            + "' cannot be a renaming: both sides need as many *, and a database's name alone stands for db.*.");
        }
    }

    public static Rename parse(String text) {
        List<String> sides = NamePattern.splitAssignment(text, "FROM=TO, such as 'shop.*=copy.*'");
        return new Rename(
                NamePattern.parse(sides.get(0).strip()),
                NamePattern.parse(sides.get(1).strip()));
    }

    Namespace apply(Namespace name) {
        return to.fill(from.capture(name));
    }
}
