package dev.shardkit.restore;

import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Namespace;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.bson.BsonArray;
import org.bson.BsonString;
import org.bson.RawBsonDocument;

/** The places in a view's definition that name a collection which it reads. */
final class ViewReferences {
    private final UnaryOperator<String> replacement;

    private ViewReferences(UnaryOperator<String> replacement) {
        this.replacement = replacement;
    }

    /**
     * Makes a view follow the collections that it reads, where they are renamed along with it.
     *
     * @param names the new name of everything that is restored
     */
    static RawBsonDocument follow(Namespace view, RawBsonDocument options, Map<Namespace, Namespace> names) {
        String database = requireNonNull(names.get(view)).database();
        return new ViewReferences(read -> {
                    Namespace renamed = names.get(new Namespace(view.database(), read));
                    return renamed != null && renamed.database().equals(database) ? renamed.collection() : read;
                })
                .rewrite(options);
    }

    static List<Namespace> readBy(Namespace view, RawBsonDocument options) {
        List<Namespace> found = new ArrayList<>();
        new ViewReferences(read -> {
                    found.add(new Namespace(view.database(), read));
                    return read;
                })
                .rewrite(options);
        return found;
    }

    private RawBsonDocument rewrite(RawBsonDocument options) {
        return pipeline(name(options, "viewOn"), "pipeline");
    }

    private RawBsonDocument stage(RawBsonDocument stage) {
        String operator = stage.getFirstKey();
        if (!(stage.get(operator) instanceof RawBsonDocument spec)) {
            return operator.equals("$unionWith") ? name(stage, operator) : stage;
        }
        return switch (operator) {
            case "$lookup", "$graphLookup" -> Documents.with(stage, operator, pipeline(name(spec, "from"), "pipeline"));
            case "$unionWith" -> Documents.with(stage, operator, pipeline(name(spec, "coll"), "pipeline"));
            case "$facet" -> {
                RawBsonDocument facets = spec;
                for (String facet : spec.keySet()) {
                    facets = pipeline(facets, facet);
                }
                yield Documents.with(stage, operator, facets);
            }
            default -> stage;
        };
    }

    private RawBsonDocument pipeline(RawBsonDocument holder, String field) {
        return holder.containsKey(field)
                ? Documents.with(
                        holder,
                        field,
                        new BsonArray(Documents.list(holder, field).stream()
                                .map(this::stage)
                                .toList()))
                : holder;
    }

    private RawBsonDocument name(RawBsonDocument holder, String field) {
        return holder.get(field) instanceof BsonString name
                ? Documents.with(holder, field, new BsonString(replacement.apply(name.getValue())))
                : holder;
    }
}
