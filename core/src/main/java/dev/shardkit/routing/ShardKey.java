package dev.shardkit.routing;

import static dev.shardkit.bson.Documents.raw;

import dev.shardkit.bson.Order;
import dev.shardkit.bson.RawBuilder;
import dev.shardkit.bson.Types;
import dev.shardkit.bson.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.RawBsonDocument;

/** A shard key pattern, such as <code>{region: 1, customerId: "hashed"}</code>. */
public record ShardKey(List<Field> fields) {
    private static final String HASHED = "hashed";
    private static final String QUOTED_OR_BARE = "(?:\"([^\"]+)\"|'([^']+)'|([^\\s\"':,{}]+))";
    private static final Pattern TYPED_FIELD =
            Pattern.compile("\\G\\s*" + QUOTED_OR_BARE + "\\s*(?::\\s*[\"']?([^\\s\"',]+)[\"']?)?\\s*(?:,\\s*|$)");

    /** One field of a key, by its dotted path. */
    public record Field(String path, boolean hashed) {}

    public static ShardKey of(RawBsonDocument pattern) {
        return new ShardKey(Value.of(pattern).fields().stream()
                .map(field -> new Field(field.name(), field.value().type() == Types.STRING))
                .toList());
    }

    /** Reads a key as people type it. Braces and quotes are optional, since shells eat them, and so is {@code : 1}. */
    public static ShardKey parse(String text) {
        String inner = text.strip()
                .replaceAll("[\u201c\u201d\u2018\u2019]", "\"")
                .replaceFirst("(?s)^\\{(.*)}$", "$1")
                .strip();
        List<Field> fields = new ArrayList<>();
        Matcher match = TYPED_FIELD.matcher(inner);
        int end = 0;
        while (match.find()) {
            String path = Stream.of(match.group(1), match.group(2), match.group(3))
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElseThrow();
            String kind = Objects.toString(match.group(4), "1");
            if (!kind.equals("1") && !kind.equalsIgnoreCase(HASHED)) {
                throw invalid(text, "a field takes 1 or \"hashed\", not " + kind);
            }
            if (!path.matches("[^.$][^.]*(\\.[^.$][^.]*)*")) {
                throw invalid(text, path + " is not a field path");
            }
            fields.add(new Field(path, !kind.equals("1")));
            end = match.end();
        }
        if (fields.isEmpty() || end != inner.length()) {
            throw invalid(text, "write it as {region: 1, customerId: \"hashed\"}");
        }
        if (fields.stream().filter(Field::hashed).count() > 1) {
            throw invalid(text, "only one field can be hashed");
        }
        if (fields.stream().map(Field::path).distinct().count() < fields.size()) {
            throw invalid(text, "a field stands twice");
        }
        return new ShardKey(List.copyOf(fields));
    }

    private static IllegalArgumentException invalid(String text, String why) {
        return new IllegalArgumentException("'" + text + "' is not a shard key: " + why + ".");
    }

    public RawBsonDocument pattern() {
        BsonDocument pattern = new BsonDocument();
        fields.forEach(
                field -> pattern.append(field.path(), field.hashed() ? new BsonString(HASHED) : new BsonInt32(1)));
        return raw(pattern);
    }

    public boolean hashed() {
        return fields.stream().anyMatch(Field::hashed);
    }

    public List<String> paths() {
        return fields.stream().map(Field::path).toList();
    }

    /** The same fields, with their own values in place of a hash. */
    public ShardKey unhashed() {
        return new ShardKey(paths().stream().map(path -> new Field(path, false)).toList());
    }

    public boolean startsHashed() {
        return fields.get(0).hashed();
    }

    /** Whether an index with this key pattern starts with the shard key. */
    public boolean isPrefixOf(RawBsonDocument indexKey) {
        List<Value.Field> indexed = Value.of(indexKey).fields();
        List<Value.Field> own = Value.of(pattern()).fields();
        return own.size() <= indexed.size()
                && IntStream.range(0, own.size())
                        .allMatch(i -> own.get(i).name().equals(indexed.get(i).name())
                                && Order.compare(
                                                own.get(i).value(),
                                                indexed.get(i).value())
                                        == 0);
    }

    public Key min() {
        return filled(Value.MIN_KEY, Value.MIN_KEY);
    }

    public Key max() {
        return filled(Value.MAX_KEY, Value.MAX_KEY);
    }

    /** The least key whose first field has this hash. */
    public Key atHash(long hash) {
        return filled(Value.of(hash), Value.MIN_KEY);
    }

    /** A key in the form that commands take. */
    public RawBsonDocument bound(Key key) {
        RawBuilder bound = new RawBuilder();
        for (int i = 0; i < fields.size(); i++) {
            bound.put(fields.get(i).path(), key.value(i));
        }
        return bound.build();
    }

    private Key filled(Value first, Value rest) {
        Value[] values = new Value[fields.size()];
        Arrays.fill(values, rest);
        values[0] = first;
        return new Key(values);
    }

    @Override
    public String toString() {
        return pattern().toJson();
    }
}
