package dev.shardkit.changes;

import static java.util.Objects.requireNonNull;

import dev.shardkit.bson.Diff;
import dev.shardkit.bson.Order;
import dev.shardkit.bson.Types;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Definition;
import dev.shardkit.support.ShardkitException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The documents that have one {@code _id}, as events change them. There are several where two shards hold that {@code
 * _id}, and for a moment when a document moves to another shard and its insert comes before its delete.
 *
 * <p>Events that the documents already reflect do no harm if all later ones follow. That happens with a transaction
 * whose events are stamped after the snapshot that saw it, and with a capped collection that was read without one.
 */
final class Versions {
    private static final int KEY_AT = 2;

    private final Definition collection;
    private final Set<String> keyPaths;
    private final List<Held> held = new ArrayList<>(1);

    /** @param place orders the documents of a capped collection */
    record Held(long place, Value document) {}

    Versions(Definition collection, Set<String> keyPaths) {
        this.collection = collection;
        this.keyPaths = keyPaths;
    }

    /** The initial of its type, whether it is in a transaction, its key, and the new document or the diff. */
    static byte[] encode(Change change) {
        char kind = change.type().charAt(0);
        Value key = requireNonNull(change.get("documentKey"));
        Value body = kind == 'd'
                ? Value.NULL
                : requireNonNull(change.get(kind == 'u' ? "rawUpdateDescription" : "fullDocument"));
        return ByteBuffer.allocate(KEY_AT + key.size() + body.size())
                .put((byte) kind)
                .put((byte) (change.inTransaction() ? 1 : 0))
                .put(key.bytes(), key.at(), key.size())
                .put(body.bytes(), body.at(), body.size())
                .array();
    }

    List<Held> held() {
        return held;
    }

    void add(long place, Value document) {
        held.add(new Held(place, document));
    }

    void apply(long place, byte[] event) {
        byte kind = event[0];
        Value key = Value.document(event, KEY_AT);
        Value body = Value.document(event, KEY_AT + key.size());
        if (kind == 'i') {
            held.removeIf(old -> sameKey(old.document(), body));
            add(place, body);
            return;
        }
        int index = find(key);
        if (index < 0) {
            if (kind != 'd' && event[1] == 0 && !collection.capped()) {
                throw new ShardkitException(
                        "The recorded changes update the document with _id " + key.id() + " in " + collection.name()
                                + ", which is not there, so they do not continue this backup. Use a time that a later backup covers, or --exclude that collection.");
            }
        } else if (kind == 'd') {
            held.remove(index);
        } else {
            Held old = held.get(index);
            Held changed = new Held(old.place(), kind == 'u' ? Diff.apply(body, old.document()) : body);
            held.remove(index);
            // A change of key that is applied again meets its own result.
            held.removeIf(other -> sameKey(other.document(), changed.document()));
            held.add(changed);
        }
    }

    /** A key leaves out the fields that its document lacks, so of several that fit, the one with the fewest is meant. */
    private int find(Value key) {
        if (keyPaths.isEmpty()) {
            return held.size() - 1;
        }
        List<Value.Field> fields = key.fields();
        int found = -1;
        for (int index = 0; index < held.size(); index++) {
            Value document = held.get(index).document();
            if (fields.stream().allMatch(field -> same(at(document, field.name()), field.value()))
                    && (found < 0
                            || keyFields(document) < keyFields(held.get(found).document()))) {
                found = index;
            }
        }
        return found;
    }

    private boolean sameKey(Value a, Value b) {
        return keyPaths.stream().allMatch(path -> same(at(a, path), at(b, path)));
    }

    private long keyFields(Value document) {
        return keyPaths.stream().filter(path -> at(document, path) != null).count();
    }

    private static boolean same(@Nullable Value a, @Nullable Value b) {
        return Order.compare(a == null ? Value.NULL : a, b == null ? Value.NULL : b) == 0;
    }

    private static @Nullable Value at(Value document, String path) {
        int dot = path.indexOf('.');
        Value value = document.get(dot < 0 ? path : path.substring(0, dot));
        if (dot < 0 || value == null) {
            return value;
        }
        return value.type() == Types.DOCUMENT ? at(value, path.substring(dot + 1)) : null;
    }
}
