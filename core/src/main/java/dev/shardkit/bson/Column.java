package dev.shardkit.bson;

import static dev.shardkit.bson.Bytes.int64;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;
import org.bson.BSONException;
import org.jspecify.annotations.Nullable;

/**
 * Decodes one field of a compressed time series bucket: a binary value of subtype 7.
 *
 * <p>It is a run of parts, each opened by a control byte: a whole value with an empty name; up to 16 words of
 * differences from it; or a sample document, followed by the parts of all its leaves in the order in which reading
 * document after document needs them. A zero ends the column, and also the parts of a sample.
 */
final class Column {
    private static final int FIRST_WORDS = 0x80;
    private static final int LAST_WORDS = 0xdf;
    private static final int SAMPLE_WITH_WHOLE_ARRAYS = 0xf0;
    private static final int SAMPLE_ARRAY = 0xf2;

    private final byte[] bytes;
    private int at;

    /** Gives one measurement's value after another; null where it has none. */
    private interface Source {
        @Nullable
        Value next();
    }

    private Column(Value binary) {
        bytes = binary.copy();
        at = 5;
    }

    /** @return {@code count} values, with null where a measurement lacks the field */
    static List<@Nullable Value> decode(Value binary, int count) {
        List<@Nullable Value> values = new ArrayList<>(count);
        new Column(binary).decode(value -> {
            if (values.size() == count) {
                throw new BSONException("a field has more values than there are measurements");
            }
            values.add(value);
        });
        values.addAll(Collections.nCopies(count - values.size(), null));
        return values;
    }

    private void decode(Consumer<@Nullable Value> into) {
        Series series = new Series(null);
        while (!series.ended()) {
            int control = bytes[at] & 0xff;
            if (!series.slots.isEmpty() || control < SAMPLE_WITH_WHOLE_ARRAYS || control > SAMPLE_ARRAY) {
                into.accept(series.next());
                continue;
            }
            Value sample = new Value(control == SAMPLE_ARRAY ? Types.ARRAY : Types.DOCUMENT, bytes, at + 1);
            at += 1 + sample.size();
            List<Series> leaves = new ArrayList<>();
            Source documents = shaped(sample, control != SAMPLE_WITH_WHOLE_ARRAYS, leaves);
            while (!leaves.get(0).ended()) {
                into.accept(documents.next());
            }
            at++;
            series = new Series(null);
        }
        if (at != bytes.length - 1) {
            throw new BSONException("a field goes on after its end");
        }
    }

    /** A document that has none of the sample's leaves is absent. */
    private Source shaped(Value sample, boolean intoArrays, List<Series> leaves) {
        boolean nested = sample.type() == Types.DOCUMENT || (intoArrays && sample.type() == Types.ARRAY);
        if (!nested) {
            Series leaf = new Series(sample);
            leaves.add(leaf);
            return leaf;
        }
        List<Element> fields = Element.in(sample);
        List<Source> sources = fields.stream()
                .map(field -> shaped(field.value(), intoArrays, leaves))
                .toList();
        return () -> {
            List<Element> present = new ArrayList<>(fields.size());
            for (int i = 0; i < fields.size(); i++) {
                Value value = sources.get(i).next();
                if (value != null) {
                    present.add(new Element(fields.get(i).name(), value));
                }
            }
            return present.isEmpty() && !fields.isEmpty() ? null : Element.join(sample.type(), present);
        };
    }

    /** The values of the column itself, or of one leaf. It takes the next part whenever it has used up its last. */
    private final class Series implements Source {
        private final Queue<Simple8b.Slot> slots = new ArrayDeque<>();
        private Simple8b words = new Simple8b();
        private @Nullable Deltas deltas;

        Series(@Nullable Value first) {
            deltas = first == null ? null : new Deltas(first);
        }

        boolean ended() {
            return slots.isEmpty() && bytes[at] == Types.END;
        }

        @Override
        public @Nullable Value next() {
            if (slots.isEmpty()) {
                int control = bytes[at] & 0xff;
                if (control < FIRST_WORDS || control > LAST_WORDS) {
                    return whole();
                }
                unpack(control);
            }
            Simple8b.Slot slot = slots.remove();
            return deltas == null || slot.equals(Simple8b.Slot.ABSENT) ? null : deltas.next(slot);
        }

        private Value whole() {
            Value value = new Value(bytes[at], bytes, at + 2);
            at += 2 + value.size();
            deltas = new Deltas(value);
            words = new Simple8b();
            return value;
        }

        private void unpack(int control) {
            at++;
            for (int left = (control & 15) + 1; left > 0; left--) {
                words.unpack(int64(bytes, at), slots);
                at += Long.BYTES;
            }
            if (deltas != null) {
                deltas.rescale((control - FIRST_WORDS) >> 4);
            }
        }
    }
}
