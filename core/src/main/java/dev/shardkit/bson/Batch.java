package dev.shardkit.bson;

import static dev.shardkit.bson.Bytes.int32;
import static dev.shardkit.bson.Documents.raw;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/** Documents back to back, from the start of an array. This is what every stream of data carries. */
public final class Batch {
    private final byte[] bytes;
    private final int length;
    private final int count;

    public Batch(byte[] bytes, int length, int count) {
        this.bytes = bytes;
        this.length = length;
        this.count = count;
    }

    public static Batch of(List<? extends BsonDocument> documents) {
        BatchBuilder all = new BatchBuilder();
        documents.forEach(document -> all.add(Value.of(raw(document))));
        return all.take();
    }

    /** Moves the elements of an array of documents to the start of the bytes that hold it, overwriting them. */
    public static Batch takeOver(Value array) {
        byte[] bytes = array.bytes();
        int length = 0;
        int count = 0;
        int element = array.at() + 4;
        while (bytes[element] != Types.END) {
            int at = Bytes.afterCString(bytes, element + 1);
            int size = int32(bytes, at);
            System.arraycopy(bytes, at, bytes, length, size);
            length += size;
            count++;
            element = at + size;
        }
        return new Batch(bytes, length, count);
    }

    public byte[] bytes() {
        return bytes;
    }

    public int length() {
        return length;
    }

    public int count() {
        return count;
    }

    /** The length of the longest document. */
    public int largest() {
        int largest = 0;
        for (int at = 0; at < length; at += int32(bytes, at)) {
            largest = Math.max(largest, int32(bytes, at));
        }
        return largest;
    }

    public void forEach(Consumer<Value> action) {
        for (int at = 0; at < length; at += int32(bytes, at)) {
            action.accept(Value.document(bytes, at));
        }
    }

    /** The documents that pass, tested in order. They are moved up in place, so this batch is used up. */
    public Batch retain(Predicate<Value> keep) {
        int keptLength = 0;
        int keptCount = 0;
        int at = 0;
        while (at < length) {
            int size = int32(bytes, at);
            if (keep.test(Value.document(bytes, at))) {
                if (at != keptLength) {
                    System.arraycopy(bytes, at, bytes, keptLength, size);
                }
                keptLength += size;
                keptCount++;
            }
            at += size;
        }
        return new Batch(bytes, keptLength, keptCount);
    }

    /** Offers the array for reuse. Only for the last user of a batch, once no view into it is left. */
    public void recycle() {
        Buffers.give(bytes);
    }

    /** A copy of each document. */
    public List<RawBsonDocument> documents() {
        List<RawBsonDocument> documents = new ArrayList<>(count);
        forEach(document -> documents.add(document.detach().asDocument()));
        return documents;
    }
}
