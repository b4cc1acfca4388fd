package dev.shardkit.restore;

import dev.shardkit.bson.Documents;
import dev.shardkit.catalog.Namespace;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonString;
import org.bson.RawBsonDocument;

/** Makes a view follow the collections that it reads, where they are renamed along with it. */
final class ViewReferences {
    private final Namespace view;
    private final Namespace renamedView;
    private final Map<Namespace, Namespace> names;

    /** @param names the new name of everything that is restored */
    ViewReferences(Namespace view, Namespace renamedView, Map<Namespace, Namespace> names) {
        this.view = view;
        this.renamedView = renamedView;
        this.names = names;
    }

    RawBsonDocument rewrite(RawBsonDocument options) {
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
        Namespace renamed = holder.get(field) instanceof BsonString name
                ? names.get(new Namespace(view.database(), name.getValue()))
                : null;
        return renamed != null && renamed.database().equals(renamedView.database())
                ? Documents.with(holder, field, new BsonString(renamed.collection()))
                : holder;
    }
}
