package dev.shardkit.export;

import static dev.shardkit.bson.Documents.doc;
import static dev.shardkit.bson.Documents.raw;

import dev.shardkit.bson.Batch;
import dev.shardkit.bson.IdKey;
import dev.shardkit.bson.Measurements;
import dev.shardkit.bson.Value;
import dev.shardkit.catalog.Definition;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.stream.Collectors;
import org.bson.BSONException;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Writes the documents of a collection that a request asks for, in its format. It serves one thread at a time. */
final class Printer {
    private final ExportRequest request;
    private final @Nullable Measurements measurements;
    private final Output out;
    private final JsonLines json;
    private final Set<ByteBuffer> wanted;
    private long documents;

    Printer(ExportRequest request, Definition collection, OutputStream stream, JobListener listener) {
        this.request = request;
        this.measurements = collection.stored().equals(request.collection())
                ? null
                : new Measurements(collection.options().getDocument("timeseries"));
        this.out = new Output(stream);
        this.json = new JsonLines(out, request.format() == Format.RELAXED, listener::notice);
        this.wanted = request.ids().stream().map(id -> key(value(id))).collect(Collectors.toSet());
    }

    /** The stream then ends with a whole document, whatever fails next. */
    void print(Batch batch) {
        batch.forEach(measurements == null ? this::print : bucket -> unpack(measurements, bucket));
        out.flush();
    }

    /** Gives the number of documents, or fails if they are not what was asked for. */
    long finish(String backup) {
        if (documents == 0 && !wanted.isEmpty()) {
            throw new ShardkitException(request.collection() + " in backup " + backup + " has no document with _id "
                    + request.ids().stream().map(id -> value(id).toString()).collect(Collectors.joining(" or "))
                    + ". Try another backup, or give the _id as Extended JSON.");
        }
        if (request.format() == Format.JSON && json.met(Caveat.INVALID_TEXT)) {
            throw new ShardkitException(
                    "Every document was written, but some text is not as it was stored. Use --format bson for the exact bytes, or --format relaxed to accept that.");
        }
        return documents;
    }

    private void unpack(Measurements measurements, Value bucket) {
        try {
            measurements.unpack(bucket, this::print);
        } catch (BSONException e) {
            out.flush();
            throw new ShardkitException(
                    "Cannot take the bucket " + bucket.id() + " of " + request.collection() + " apart: "
                            + e.getMessage() + ". Restore the collection, or export "
                            + Words.forShell(request.collection().buckets()) + " to get the buckets as they are.",
                    e);
        }
    }

    private void print(Value document) {
        if (!wanted.isEmpty() && !wanted.contains(key(document.id()))) {
            return;
        }
        documents++;
        if (request.format() == Format.BSON) {
            out.put(document.bytes(), document.at(), document.at() + document.size());
        } else {
            json.write(document);
        }
    }

    private static Value value(BsonValue id) {
        return Value.of(raw(doc("_id", id))).id();
    }

    private static ByteBuffer key(Value id) {
        return ByteBuffer.wrap(IdKey.of(0, id));
    }
}
