package dev.shardkit.bson;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Applies the description of an update that the server writes to its oplog, byte for byte as a secondary would. Applying
 * a run of them again to their own result changes nothing.
 *
 * <p>In a document's diff, {@code d} deletes fields, {@code u} sets them where they stand, {@code i} sets them at the end,
 * {@code b} rewrites the end of binary values, and {@code sNAME} is a diff of one field. An array's has {@code a}, a new
 * length in {@code l}, and {@code uINDEX} and {@code sINDEX}.
 */
public final class Diff {
    private record Edit(char kind, Value argument) {}

    private Diff() {}

    /** @param description an event's {@code rawUpdateDescription} */
    public static Value apply(Value description, Value document) {
        Value diff = description.get("diff");
        if (diff == null) {
            throw unknown(description);
        }
        return toDocument(diff, document);
    }

    private static Value toDocument(Value diff, Value document) {
        Map<ByteBuffer, Edit> edits = edits(diff);
        List<Element> result = new ArrayList<>();
        for (Element old : Element.in(document)) {
            // Of fields with one name, an update changes the first.
            Edit edit = edits.get(old.name());
            if (edit == null || edit.kind() == 'k') {
                result.add(old);
            } else if (edit.kind() == 'i') {
                edits.put(old.name(), new Edit('k', edit.argument()));
            } else {
                edits.remove(old.name());
                if (edit.kind() != 'd') {
                    result.add(new Element(old.name(), edited(edit, old.value())));
                }
            }
        }
        edits.forEach((name, edit) -> {
            if (edit.kind() == 'u' || edit.kind() == 'i' || edit.kind() == 'k') {
                result.add(new Element(name, edit.argument()));
            }
        });
        return Element.join(Types.DOCUMENT, result);
    }

    /** By field. An insert becomes {@code k} once the field's old value has been passed. */
    private static Map<ByteBuffer, Edit> edits(Value diff) {
        Map<ByteBuffer, Edit> edits = new LinkedHashMap<>();
        for (Element section : Element.in(diff)) {
            char kind = section.initial();
            if (kind == 's') {
                edits.put(section.rest(), new Edit(kind, section.value()));
            } else if ("duib".indexOf(kind) >= 0 && section.name().remaining() == 1) {
                Element.in(section.value()).forEach(field -> edits.put(field.name(), new Edit(kind, field.value())));
            } else {
                throw unknown(diff);
            }
        }
        return edits;
    }

    private static Value toArray(Value diff, Value array) {
        List<Value> items = new ArrayList<>();
        Element.in(array).forEach(item -> items.add(item.value()));
        for (Element part : Element.in(diff)) {
            switch (part.initial()) {
                case 'a' -> {}
                case 'l' -> {
                    int length = (int) Numbers.forHash(part.value());
                    pad(items, length);
                    items.subList(length, items.size()).clear();
                }
                case 'u', 's' -> {
                    int index = Integer.parseInt(UTF_8.decode(part.rest()).toString());
                    pad(items, index + 1);
                    items.set(index, edited(new Edit(part.initial(), part.value()), items.get(index)));
                }
                default -> throw unknown(diff);
            }
        }
        List<Element> elements = new ArrayList<>(items.size());
        items.forEach(item ->
                elements.add(new Element(ByteBuffer.wrap(Value.name(Integer.toString(elements.size()))), item)));
        return Element.join(Types.ARRAY, elements);
    }

    private static void pad(List<Value> items, int length) {
        while (items.size() < length) {
            items.add(Value.NULL);
        }
    }

    /** A diff meets a value of another type only when it is applied again, and then a later one sets the field. */
    private static Value edited(Edit edit, Value old) {
        Value argument = edit.argument();
        if (edit.kind() == 'u') {
            return argument;
        } else if (edit.kind() == 'b') {
            return old.type() == Types.BINARY ? toBinary(argument, old) : old;
        } else if (argument.get("a") != null) {
            return old.type() == Types.ARRAY ? toArray(argument, old) : Value.NULL;
        }
        return old.type() == Types.DOCUMENT ? toDocument(argument, old) : Value.NULL;
    }

    /** From the offset {@code o} on, the value is {@code d}. Both values start with a length and a subtype. */
    private static Value toBinary(Value diff, Value old) {
        int offset = (int) Numbers.forHash(requireNonNull(diff.get("o")));
        Value end = requireNonNull(diff.get("d"));
        if (offset > old.size() - 5) {
            return old;
        }
        byte[] bytes = new byte[offset + end.size()];
        System.arraycopy(old.bytes(), old.at(), bytes, 0, 5 + offset);
        System.arraycopy(end.bytes(), end.at() + 5, bytes, 5 + offset, end.size() - 5);
        Bytes.putInt32(bytes, 0, bytes.length - 5);
        return new Value(Types.BINARY, bytes, 0);
    }

    private static ShardkitException unknown(Value diff) {
        return new ShardkitException("A recorded update is of a form that this release cannot apply, with the parts "
                + Words.some(diff.fields().stream().map(Value.Field::name).toList()) + ". Use a later release.");
    }
}
