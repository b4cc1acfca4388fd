package dev.shardkit.bson;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.Consumer;
import org.bson.BSONException;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/** Takes the buckets of a time series apart, into the documents that a query on it gives. */
public final class Measurements {
    private static final int PLAIN = 1;
    private static final int LATEST_VERSION = 3;

    private final ByteBuffer timeField;
    private final @Nullable ByteBuffer metaField;

    /** @param timeseries the collection's option of that name */
    public Measurements(BsonDocument timeseries) {
        timeField = name(timeseries, "timeField");
        metaField = timeseries.containsKey("metaField") ? name(timeseries, "metaField") : null;
    }

    /**
     * Each has its time first, then its metadata, then its other fields in the bucket's order.
     *
     * @throws BSONException before it gives any, if the bucket is not of a known form
     */
    public void unpack(Value bucket, Consumer<Value> into) {
        Map<ByteBuffer, List<@Nullable Value>> columns;
        try {
            columns = columns(bucket);
        } catch (IndexOutOfBoundsException e) {
            throw new BSONException("a field ends too soon", e);
        }
        int count = requireNonNull(columns.get(timeField)).size();
        for (int row = 0; row < count; row++) {
            List<Element> fields = new ArrayList<>(columns.size());
            for (Map.Entry<ByteBuffer, List<@Nullable Value>> column : columns.entrySet()) {
                Value value = column.getValue().get(row);
                if (value != null) {
                    fields.add(new Element(column.getKey(), value));
                }
            }
            into.accept(Element.join(Types.DOCUMENT, fields));
        }
    }

    private Map<ByteBuffer, List<@Nullable Value>> columns(Value bucket) {
        RawBsonDocument control = part(bucket, "control").asDocument();
        long version = Documents.number(control, "version");
        if (version < PLAIN || version > LATEST_VERSION) {
            throw new BSONException("its version is " + version);
        }
        List<Element> data = Element.in(part(bucket, "data"));
        Value times = data.stream()
                .filter(field -> field.name().equals(timeField))
                .findFirst()
                .orElseThrow(() -> new BSONException("it has no times"))
                .value();
        List<Element> rows = times.type() == Types.DOCUMENT ? Element.in(times) : List.of();
        int count = version == PLAIN ? rows.size() : (int) Documents.number(control, "count");

        Map<ByteBuffer, List<@Nullable Value>> columns = new LinkedHashMap<>();
        columns.put(timeField, List.of());
        Value meta = bucket.get("meta");
        if (metaField != null && meta != null) {
            columns.put(metaField, Collections.nCopies(count, meta));
        }
        for (Element field : data) {
            if (field.value().type() != (version == PLAIN ? Types.DOCUMENT : Types.BINARY)) {
                throw new BSONException("a field is not stored as its version says");
            }
            columns.put(
                    field.name(), version == PLAIN ? plain(field.value(), rows) : Column.decode(field.value(), count));
        }
        if (requireNonNull(columns.get(timeField)).contains(null)) {
            throw new BSONException("a measurement has no time");
        }
        return columns;
    }

    /** The values are named by their rows, and a row that lacks the field is left out. */
    private static List<@Nullable Value> plain(Value column, List<Element> rows) {
        Queue<Element> left = new ArrayDeque<>(Element.in(column));
        List<@Nullable Value> values = new ArrayList<>(rows.size());
        for (Element row : rows) {
            values.add(
                    !left.isEmpty() && left.element().name().equals(row.name())
                            ? left.remove().value()
                            : null);
        }
        if (!left.isEmpty()) {
            throw new BSONException("a value belongs to no measurement");
        }
        return values;
    }

    private static Value part(Value bucket, String name) {
        Value part = bucket.get(name);
        if (part == null || part.type() != Types.DOCUMENT) {
            throw new BSONException("it has no " + name);
        }
        return part;
    }

    private static ByteBuffer name(BsonDocument timeseries, String option) {
        return ByteBuffer.wrap(Value.name(Documents.text(timeseries, option)));
    }
}
