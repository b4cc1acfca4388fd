package dev.shardkit.restore;

import static java.util.Objects.requireNonNull;

import dev.shardkit.catalog.Definition;
import dev.shardkit.catalog.Kind;
import dev.shardkit.catalog.Listed;
import dev.shardkit.catalog.Namespace;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.bson.RawBsonDocument;

/**
 * Finds the restored views and time series that the server would refuse because of views that stay on the target. It
 * would say so only when they are created, which is after what they replace has been dropped.
 */
final class ViewConflicts {
    private static final int MAX_DEPTH = 20;

    /** The views as they will be, with their options. To the server a time series is a view too. */
    private final Map<Namespace, RawBsonDocument> views = new TreeMap<>();

    private final Set<Namespace> restored = new HashSet<>();
    private final Map<Namespace, Integer> depths = new HashMap<>();

    private ViewConflicts(List<Mapping.Mapped> items, Collection<Listed> existing) {
        existing.stream()
                .filter(listed -> listed.kind() != Kind.COLLECTION)
                .forEach(listed -> views.put(listed.name(), Definition.portable(listed.options())));
        for (Mapping.Mapped item : items) {
            restored.add(item.name());
            views.compute(
                    item.name(),
                    (name, old) -> item.target().kind() == Kind.COLLECTION
                            ? null
                            : item.target().options());
        }
    }

    static void check(List<Mapping.Mapped> items, Collection<Listed> existing) {
        ViewConflicts conflicts = new ViewConflicts(items, existing);
        conflicts.views.keySet().forEach(view -> conflicts.depth(view, List.of()));
    }

    private int depth(Namespace view, List<Namespace> readers) {
        List<Namespace> path = Stream.concat(readers.stream(), Stream.of(view)).toList();
        if (readers.contains(view)) {
            throw refuse(path, "would read each other in a circle");
        }
        RawBsonDocument options = requireNonNull(views.get(view));
        Integer depth = depths.get(view);
        if (depth == null) {
            depth = 1;
            for (Namespace read : ViewReferences.readBy(view, options)) {
                RawBsonDocument other = views.get(read);
                if (other != null) {
                    if ((restored.contains(view) || restored.contains(read))
                            && !Objects.equals(options.get("collation"), other.get("collation"))) {
                        throw refuse(
                                List.of(view, read), "would have different collations, although one reads the other");
                    }
                    depth = Math.max(depth, 1 + depth(read, path));
                }
            }
            depths.put(view, depth);
        }
        if (depth > MAX_DEPTH) {
            throw refuse(List.of(view), "would be more than " + MAX_DEPTH + " views deep");
        }
        return depth;
    }

    private static ShardkitException refuse(List<Namespace> names, String why) {
        return new ShardkitException("After this restore, " + Words.some(new LinkedHashSet<>(names)) + " " + why
                + ". Drop or change the target's view first, or use --rename or --exclude.");
    }
}
