package dev.shardkit.catalog;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;

import dev.shardkit.bson.Documents;
import dev.shardkit.bson.RawBuilder;
import dev.shardkit.bson.Value;
import dev.shardkit.support.Words;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.RawBsonDocument;

/**
 * The options of a collection that refuses inserts and updates. Its validator matches nothing, and carries the
 * collection's own validation in a comment, so that whoever finds the fence can tell what is behind it.
 */
public final class FencedOptions {
    /** What applications find in {@code errInfo.details.title}. */
    private static final String TITLE = "shardkit-cutover";

    private static final String[] VALIDATION = {"validator", "validationLevel", "validationAction"};

    private FencedOptions() {}

    /** The fields of {@code create} or {@code collMod} that fence a collection with these options. */
    public static RawBsonDocument raising(Namespace shown, String id, RawBsonDocument options) {
        String description =
                "The collection is changing its shard key. Retry this write. If the refusal lasts more than 10 s, run: shardkit reshard status "
                        + Words.forShell(shown);
        BsonDocument validator = doc(
                "$jsonSchema", doc("title", TITLE, "description", description, "not", doc()),
                "$comment", doc("id", id, "options", validation(real(options))));
        return raw(doc("validator", validator, "validationLevel", "strict", "validationAction", "error"));
    }

    /** The fields of {@code collMod} that give a fenced collection its own validation back. */
    public static RawBsonDocument lifting(RawBsonDocument options) {
        BsonDocument fields = doc("validator", doc(), "validationLevel", "strict", "validationAction", "error");
        fields.putAll(validation(real(options)));
        return raw(fields);
    }

    /** The id that the fence was raised with; none if there is no fence. */
    public static Optional<String> id(RawBsonDocument options) {
        return comment(options).map(comment -> Documents.text(comment, "id"));
    }

    /** The options as they are without any fence. */
    public static RawBsonDocument real(RawBsonDocument options) {
        return comment(options)
                .map(comment -> withValidation(options, comment.getDocument("options")))
                .orElse(options);
    }

    public static RawBsonDocument withValidation(RawBsonDocument options, BsonDocument validation) {
        return new RawBuilder()
                .putAll(Documents.without(options, VALIDATION))
                .putAll(validation)
                .build();
    }

    public static RawBsonDocument validation(RawBsonDocument options) {
        RawBuilder kept = new RawBuilder();
        Value.of(options).fields().stream()
                .filter(field -> List.of(VALIDATION).contains(field.name()))
                .forEach(field -> kept.put(field.name(), field.value()));
        return kept.build();
    }

    private static Optional<BsonDocument> comment(RawBsonDocument options) {
        return options.get("validator") instanceof BsonDocument validator
                        && validator.get("$jsonSchema") instanceof BsonDocument schema
                        && new BsonString(TITLE).equals(schema.get("title"))
                        && validator.get("$comment") instanceof BsonDocument comment
                ? Optional.of(comment)
                : Optional.empty();
    }
}
