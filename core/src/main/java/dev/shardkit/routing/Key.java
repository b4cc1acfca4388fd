package dev.shardkit.routing;

import dev.shardkit.bson.Order;
import dev.shardkit.bson.Types;
import dev.shardkit.bson.Value;
import java.util.Arrays;
import org.bson.RawBsonDocument;

/** A point in a shard key's space: a value for each field, with the hashed field already hashed. */
public final class Key implements Comparable<Key> {
    private static final int MAX_BOUND_BYTES = 2048;

    private final Value[] values;

    Key(Value[] values) {
        this.values = values;
    }

    /** A bound as {@code config.chunks} and {@code config.tags} hold it. */
    public static Key ofBound(RawBsonDocument bound) {
        return new Key(Value.of(bound).fields().stream().map(Value.Field::value).toArray(Value[]::new));
    }

    public Value value(int field) {
        return values[field];
    }

    /** A copy that does not keep the document's batch alive. */
    public Key detach() {
        return new Key(Arrays.stream(values).map(Value::detach).toArray(Value[]::new));
    }

    /** Whether it is small, and free of the values that the server stores but may refuse as a chunk's bound. */
    public boolean makesPlainBound() {
        return Arrays.stream(values).allMatch(value -> value.size() <= MAX_BOUND_BYTES && isPlain(value));
    }

    private static boolean isPlain(Value value) {
        return switch (value.type()) {
            case Types.UNDEFINED, Types.REGEX, Types.ARRAY, Types.CODE_WITH_SCOPE -> false;
            case Types.DOCUMENT ->
                value.fields().stream().allMatch(field -> !field.name().startsWith("$") && isPlain(field.value()));
            default -> true;
        };
    }

    @Override
    public int compareTo(Key other) {
        for (int i = 0; i < values.length; i++) {
            int order = Order.compare(values[i], other.values[i]);
            if (order != 0) {
                return order;
            }
        }
        return 0;
    }

    @Override
    public String toString() {
        return Arrays.toString(values);
    }
}
