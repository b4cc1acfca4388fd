package dev.shardkit.bson;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** A field whose name is still the server's bytes, which need not be valid UTF-8. */
record Element(ByteBuffer name, Value value) {
    static List<Element> in(Value document) {
        List<Element> elements = new ArrayList<>();
        byte[] bytes = document.bytes();
        int field = document.at() + 4;
        while (bytes[field] != Types.END) {
            int start = Bytes.afterCString(bytes, field + 1);
            Value value = new Value(bytes[field], bytes, start);
            elements.add(new Element(ByteBuffer.wrap(bytes, field + 1, start - field - 2), value));
            field = start + value.size();
        }
        return elements;
    }

    /** A document or an array of these. */
    static Value join(byte type, List<Element> elements) {
        int size = 5;
        for (Element element : elements) {
            size += 2 + element.name().remaining() + element.value().size();
        }
        ByteBuffer all =
                ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN).putInt(size);
        for (Element element : elements) {
            ByteBuffer name = element.name();
            Value value = element.value();
            all.put(value.type()).put(name.duplicate()).put(Types.END).put(value.bytes(), value.at(), value.size());
        }
        return new Value(type, all.array(), 0);
    }

    /** The first byte of the name, or 0 if that is empty. */
    char initial() {
        return (char) name.array()[name.arrayOffset() + name.position()];
    }

    /** The name without its first byte. */
    ByteBuffer rest() {
        return name.duplicate().position(name.position() + 1);
    }

    /** With the zero that ends it. */
    void writeName(ByteArrayOutputStream to) {
        to.write(name.array(), name.arrayOffset() + name.position(), name.remaining());
        to.write(0);
    }
}
